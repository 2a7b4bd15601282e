#pragma once

#include <optional>
#include <string_view>

namespace memwarp {

/// Whether a file writes 1,234.5 or 1.234,5. One number such as "1,234" cannot tell, so all of them vote.
class NumberStyle {
 public:
  void observe(std::string_view text);
  std::optional<double> read(std::string_view text) const;
  char decimal_mark() const { return votes_for_comma_ > 0 ? ',' : '.'; }

 private:
  int votes_for_comma_ = 0;
};

/// What takes a value in one of Nsight Compute's units to bytes, nanoseconds or plain counts.
double unit_scale(std::string_view unit);

}  // namespace memwarp
