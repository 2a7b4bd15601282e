#include "traces/file/json_text.hpp"

#include "common/error.hpp"

namespace memwarp {

void require_shallow_json(std::string_view text, int max_depth, const std::string& file,
                          size_t max_string_bytes) {
  // The parser's own callback could check the depth, but makes it quadratic in the length of a list.
  int depth = 0;
  bool in_string = false;
  size_t string_bytes = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    string_bytes = in_string ? string_bytes + 1 : 0;
    if (string_bytes > max_string_bytes)
      throw InputError("{}: a string is longer than {} bytes", file, max_string_bytes);
    if (in_string) {
      at += letter == '\\' ? 1 : 0;
    } else if ((letter == '[' || letter == '{') && ++depth > max_depth) {
      throw InputError("{}: the JSON is nested more than {} deep", file, max_depth);
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
}

namespace {

template <class Json>
Json parse_as(std::string_view text, const std::string& file, const typename Json::parser_callback_t& keep,
              size_t max_string_bytes) {
  require_shallow_json(text, kMaxJsonDepth, file, max_string_bytes);
  try {
    return Json::parse(text, keep);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    throw InputError("{}: this is not valid JSON: {}", file, message.substr(message.find("] ") + 2, 200));
  }
}

}  // namespace

nlohmann::ordered_json parse_json(std::string_view text, const std::string& file) {
  return parse_as<nlohmann::ordered_json>(text, file, nullptr, SIZE_MAX);
}

nlohmann::json parse_unordered_json(std::string_view text, const std::string& file,
                                    const nlohmann::json::parser_callback_t& keep) {
  return parse_as<nlohmann::json>(text, file, keep, kMaxModelStringBytes);
}

std::string json_text(const nlohmann::ordered_json& json, int indent) {
  return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace memwarp
