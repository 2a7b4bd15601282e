#pragma once

#include "traces/ptx/lower/decoder.hpp"

namespace memwarp::ptx {

/// Decodes `add`, `min` or `max` if `type` is u16x2 or s16x2. False if it is neither.
bool decode_half_word_pair(Decoder& d, Type type);

}  // namespace memwarp::ptx
