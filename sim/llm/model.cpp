#include "sim/llm/model.hpp"

#include "common/error.hpp"
#include "common/mapped_file.hpp"
#include "common/text.hpp"

namespace memwarp {
namespace {

bool names_weights(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return false;
  const MappedFile file(path);
  const std::string_view start(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  return name.ends_with(".gguf") || name.ends_with(".safetensors") || name.ends_with(".index.json") ||
         start.starts_with("GGUF");
}

std::string unread_weights_text(const InputError& error) {
  return fmt::format("the formats are the config's, as the weights were not read: {}", error.what());
}

/// Of a folder with a config, whose weights may be missing.
bool has_its_weights(const fs::path& folder, std::vector<std::string>& warnings) {
  try {
    return !checkpoint_files(folder).empty();
  } catch (const InputError& error) {
    warnings.push_back(unread_weights_text(error));
    return false;
  }
}

}  // namespace

Model Model::load(const fs::path& path) {
  std::error_code ignored;
  std::vector<std::string> warnings;
  const bool is_folder = fs::is_directory(path, ignored);
  const bool has_weights = is_folder
                               ? !fs::exists(path / "config.json", ignored) || has_its_weights(path, warnings)
                               : names_weights(path);
  auto checkpoint = has_weights ? std::make_unique<Checkpoint>(path) : nullptr;
  const fs::path json = checkpoint  ? checkpoint->folder() / "config.json"
                        : is_folder ? path / "config.json"
                                    : path;
  ModelConfig config = checkpoint && !checkpoint->metadata().architecture.empty()
                           ? ModelConfig::of_gguf(*checkpoint)
                           : ModelConfig::of_json(read_text_file(json, kMaxModelConfigBytes), json);
  if (config.is_nested())
    warnings.emplace_back("only the language model is counted, without the encoders of images or sound");
  Model model{config, shape_of(config), std::nullopt, std::move(warnings)};
  try {
    if (checkpoint) model.stored.emplace(*checkpoint, model.shape);
  } catch (const InputError& error) {
    // Some packings are known only by their quantization_config.
    if (!config.has("quantization_config")) throw;
    model.warnings.push_back(unread_weights_text(error));
  }
  return model;
}

}  // namespace memwarp
