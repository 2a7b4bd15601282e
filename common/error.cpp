#include "common/error.hpp"

#include <algorithm>

namespace memwarp {

std::string without_nul(std::string message) {
  std::ranges::replace(message, '\0', '?');
  return message;
}

}  // namespace memwarp
