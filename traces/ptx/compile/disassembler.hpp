#pragma once

#include <string>

namespace memwarp::ptx {

/// What `nvdisasm -gp` prints of a cubin's code: SASS, with the line of PTX that each instruction came from.
/// It is an error if the toolkit has no nvdisasm, or one that cannot read the cubin.
std::string disassemble(const std::string& cubin);

}  // namespace memwarp::ptx
