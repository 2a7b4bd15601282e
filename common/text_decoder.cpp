#include "common/text_decoder.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <utility>

#include "common/error.hpp"

namespace memwarp {

std::string_view TextDecoder::decode(std::string_view piece) {
  if (std::exchange(is_at_start_, false)) {
    if (piece.starts_with("\xef\xbb\xbf")) return piece.substr(3);
    if (piece.starts_with("\xff\xfe") || piece.starts_with("\xfe\xff")) {
      iconv_t opened = iconv_open("UTF-8", "UTF-16");
      if (reinterpret_cast<intptr_t>(opened) == -1)
        throw InputError("it is in UTF-16, which this system cannot convert");
      iconv_.reset(opened, iconv_close);
    }
  }
  return iconv_ ? from_utf16(piece) : piece;
}

std::string_view TextDecoder::from_utf16(std::string_view piece) {
  std::string wide = std::move(cut_character_.append(piece));
  text_.resize(2 * wide.size());
  char* from = wide.data();
  char* to = text_.data();
  size_t left = wide.size();
  size_t room = text_.size();
  if (iconv(iconv_.get(), &from, &left, &to, &room) == SIZE_MAX && (errno != EINVAL || piece.empty()))
    throw InputError("the UTF-16 text is damaged or truncated");
  cut_character_.assign(from, left);
  return {text_.data(), to};
}

}  // namespace memwarp
