#include <algorithm>
#include <cstring>
#include <functional>

#include "common/error.hpp"
#include "common/text.hpp"
#include "kernels/weights/checkpoint.hpp"
#include "traces/file/json_text.hpp"

// The length of a JSON header, the header, and the data.
namespace memwarp {
namespace {

using Json = nlohmann::json;

constexpr int kMaxHeaderNesting = 8;

uint64_t whole(const Json& json) {
  if (!json.is_number_unsigned()) throw InputError("a size is not a whole number");
  return json;
}

Tensor read_tensor(const std::string& name, const Json& entry, uint64_t data_start) {
  Tensor tensor{.name = name, .type = entry.at("dtype")};
  if (!entry.at("shape").is_array() || entry["shape"].size() > Checkpoint::kMaxDimensions)
    throw InputError("the shape of '{}' is no list of at most {} sizes", name, Checkpoint::kMaxDimensions);
  for (const Json& length : entry["shape"]) tensor.dimensions.push_back(whole(length));
  tensor.plain = find_element_type(tensor.type == "F8_E8M0" ? "u8" : lower_case(tensor.type));
  if (tensor.type == "F8_E4M3") tensor.format = &find_format("fp8_e4m3");
  if (tensor.type == "F8_E5M2") tensor.format = &find_format("fp8_e5m2");
  const uint64_t begin = whole(entry.at("data_offsets").at(0));
  const uint64_t end = whole(entry["data_offsets"].at(1));
  if (begin > end || end > UINT64_MAX - data_start || (tensor.is_readable() && end - begin != tensor.bytes()))
    throw InputError("the offsets of '{}' do not fit its shape", name);
  tensor.offset = data_start + begin;
  return tensor;
}

/// Takes each tensor out of the JSON as it ends. The parser looks through an object's siblings when it
/// closes, so a header that was kept whole would take quadratic time.
struct HeaderReader {
  /// Returns whether the parser is to keep the value.
  bool operator()(int depth, Json::parse_event_t event, const Json& json) {
    using enum Json::parse_event_t;
    constexpr uint64_t kMaxEvents = 24 * Checkpoint::kMaxTensors;
    if (++events > kMaxEvents || tensors->size() > Checkpoint::kMaxTensors)
      throw InputError("it has more entries than the limit of {} tensors allows",
                       with_commas(Checkpoint::kMaxTensors));
    // A list is kept until it ends, and none of a real header's is long.
    constexpr uint64_t kMaxListItems = 1 << 10;
    list_items = depth > 2 ? list_items + 1 : 0;
    if (list_items > kMaxListItems)
      throw InputError("'{}' holds a list of over {} items", name, kMaxListItems);
    if (depth > 1 && event == object_start) throw InputError("'{}' holds an object", name);
    if (depth > 1 && event == key) return json == "dtype" || json == "shape" || json == "data_offsets";
    if (depth != 1 || event == object_start || event == array_start) return true;
    if (event == key) {
      name = json;
      return true;
    }
    if (name != "__metadata__") tensors->push_back(read_tensor(name, json, data_start));
    return false;
  }

  uint64_t data_start;
  std::vector<Tensor>* tensors;
  std::string name;
  uint64_t events = 0;
  uint64_t list_items = 0;
};

}  // namespace

void list_safetensors(std::span<const std::byte> bytes, const std::string& path,
                      std::vector<Tensor>& tensors) {
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > Checkpoint::kMaxHeaderBytes)
    throw InputError("{}: the header claims {} bytes, and the limit is {}", path, length,
                     with_commas(Checkpoint::kMaxHeaderBytes));
  if (length > bytes.size() - sizeof length)
    throw InputError("{}: the file is truncated within its header", path);
  const std::string_view text(reinterpret_cast<const char*>(bytes.data() + sizeof length), length);
  require_shallow_json(text, kMaxHeaderNesting, path + ": the header is damaged", kMaxModelStringBytes);
  try {
    const auto first = std::ssize(tensors);
    HeaderReader reader{.data_start = sizeof length + length, .tensors = &tensors};
    if (!Json::parse(text, std::ref(reader)).is_object()) throw InputError("it is no object");
    std::ranges::sort(tensors.begin() + first, tensors.end(), {}, &Tensor::name);
  } catch (const std::exception& error) {
    constexpr size_t kShownChars = 200;
    throw InputError("{}: the header is damaged: {}", path,
                     std::string_view(error.what()).substr(0, kShownChars));
  }
}

}  // namespace memwarp
