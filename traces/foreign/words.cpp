#include "traces/foreign/words.hpp"

#include <string>
#include <vector>

#include "common/text.hpp"

namespace memwarp {

std::optional<Dim3> parse_triple(std::string_view text) {
  std::string bare(text);
  std::erase_if(bare, [](char letter) { return letter == '(' || letter == ')'; });
  std::vector<uint32_t> sizes;
  for (const std::string& part : split(bare, ',')) {
    const auto size = parse_unsigned(part);
    if (!size || *size > UINT32_MAX) return std::nullopt;
    sizes.push_back(static_cast<uint32_t>(*size));
  }
  return sizes.size() == 3 ? std::optional(Dim3{sizes[0], sizes[1], sizes[2]}) : std::nullopt;
}

}  // namespace memwarp
