#pragma once

#include "traces/ptx/lower/decoder.hpp"

namespace memwarp::ptx {

/// Reads a register such as %tid.x into a temporary. Empty if `name` is none of them.
std::optional<Reg> read_special_register(Decoder& decoder, const std::string& name);

}  // namespace memwarp::ptx
