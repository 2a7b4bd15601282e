#include "traces/file/json_text.hpp"

#include "common/error.hpp"

namespace memwarp {

void require_shallow_json(std::string_view text, int max_depth, const std::string& file) {
  // The parser's own callback could check the depth, but makes it quadratic in the length of a list.
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (in_string) {
      at += letter == '\\' ? 1 : 0;
    } else if ((letter == '[' || letter == '{') && ++depth > max_depth) {
      throw InputError("{}: the JSON is nested more than {} deep", file, max_depth);
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
}

nlohmann::ordered_json parse_json(std::string_view text, const std::string& file) {
  require_shallow_json(text, kMaxJsonDepth, file);
  try {
    return nlohmann::ordered_json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{}: this is not valid JSON: {}", file, message.substr(message.find("] ") + 2, 200));
  }
}

std::string json_text(const nlohmann::ordered_json& json, int indent) {
  return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace memwarp
