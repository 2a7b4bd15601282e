#pragma once

#include <nlohmann/json.hpp>

#include "common/embedded.hpp"
#include "kernels/weights/checkpoint.hpp"

namespace memwarp {

/// configs/model_families.yaml.
std::span<const EmbeddedFile> embedded_model_families();
std::vector<std::string> model_family_names();

/// The keys that a model's size depends on: its family's, with the values of its own config.
class ModelConfig {
 public:
  /// Of a config.json. A family that is not known is an error.
  static ModelConfig of_json(std::string_view text, const std::string& file);
  static ModelConfig of_gguf(const Checkpoint& checkpoint);

  bool has(const char* key) const { return values_.contains(key) && !values_[key].is_null(); }
  /// Without a `fallback`, the key must have a value. Zero counts as none.
  uint64_t size(const char* key, std::optional<uint64_t> fallback = {}, uint64_t most = 1 << 22) const;
  bool flag(const char* key, bool fallback) const;
  /// Null if there is none.
  const nlohmann::json& value(const char* key) const;
  /// Whether it is a part of the config of a model that also sees or hears.
  bool is_nested() const { return is_nested_; }
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  ModelConfig(nlohmann::json defaults, const nlohmann::json& given, std::string file);

  nlohmann::json values_;
  std::map<std::string, std::string, std::less<>> spellings_;  ///< Of the keys, where the file has another.
  std::string file_;
  bool is_nested_ = false;
};

}  // namespace memwarp
