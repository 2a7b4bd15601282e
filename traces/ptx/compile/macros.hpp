#pragma once

#include <string>

#include "traces/ptx/compile/kernel_source.hpp"

namespace memwarp::ptx {

/// The text for the compiler. nvcc passes its arguments through a shell, so the user's macros travel in the
/// file instead. It does not compile if the source replaces one of them, for a report would name a value that
/// was not used.
std::string with_macros(const KernelSource& source);

}  // namespace memwarp::ptx
