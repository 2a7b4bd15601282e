#pragma once

#include "apps/cudart/runtime.hpp"

/// `malloc` and `free` in a kernel. They are PTX like any other, so they are executed, timed and searched for
/// hazards with the kernel.
namespace memwarp::cudart {

/// Gives the two a body, if the module calls either. The lines keep their numbers.
std::string with_allocator(std::string ptx);
/// Before a launch: tells such a module where the heap is, which all of them share.
void give_heap(Runtime& runtime, ptx::LoadedModule& module);

}  // namespace memwarp::cudart
