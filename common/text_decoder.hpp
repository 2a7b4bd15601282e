#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace memwarp {

/// Turns a file's bytes into UTF-8 without a byte-order mark. They are UTF-16 if the mark says so.
class TextDecoder {
 public:
  /// Takes the next piece, and an empty one at the end. The result lasts as long as the piece, or until the
  /// next call. Damage is an InputError that holds only the cause.
  std::string_view decode(std::string_view piece);

 private:
  std::string_view from_utf16(std::string_view piece);

  bool is_at_start_ = true;
  std::shared_ptr<void> iconv_;  ///< Null for UTF-8.
  std::string cut_character_;
  std::string text_;
};

}  // namespace memwarp
