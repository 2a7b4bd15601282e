#pragma once

namespace memwarp {

/// All of the program `memwarp`, for a main() that registers policies first. Returns the exit status.
int run_memwarp(int argc, char** argv);

}  // namespace memwarp
