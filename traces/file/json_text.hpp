#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace memwarp {

constexpr int kMaxJsonDepth = 16;
/// In a model's files. The parser copies a string several times over.
constexpr size_t kMaxModelStringBytes = 8 << 20;

/// Call it before parsing: copying or printing a deeply nested value would overflow the stack.
void require_shallow_json(std::string_view text, int max_depth, const std::string& file,
                          size_t max_string_bytes = SIZE_MAX);
/// A mistake, or nesting past kMaxJsonDepth, is an error that names the file.
nlohmann::ordered_json parse_json(std::string_view text, const std::string& file);
/// The same for a model's files: in linear time, however many keys an object has. `keep` can leave values
/// out.
nlohmann::json parse_unordered_json(std::string_view text, const std::string& file,
                                    const nlohmann::json::parser_callback_t& keep = nullptr);
/// Bytes that are not UTF-8 are replaced.
std::string json_text(const nlohmann::ordered_json& json, int indent = 1);

}  // namespace memwarp
