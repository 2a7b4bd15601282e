#pragma once

#include <memory>

#include "traces/ptx/compile/kernel_source.hpp"
#include "traces/ptx/parse/module.hpp"

namespace memwarp::ptx {

struct MachineCode;

/// What ptxas reports of a kernel. All are zero where there is no ptxas.
struct KernelResources {
  int registers = 0;
  uint32_t shared_bytes = 0;
  uint32_t spill_store_bytes = 0;
  uint32_t spill_load_bytes = 0;
  uint32_t stack_bytes = 0;
};

struct CompiledKernel {
  std::shared_ptr<const Module> module;
  const Function* function = nullptr;
  std::string name;  ///< As written in the source.
  std::string source_file;
  int architecture = 0;
  KernelResources resources;
  std::string cubin;  ///< What a real GPU would run. It may hold other kernels too.
  std::vector<std::string> warnings;
  std::shared_ptr<const std::string> source_text;  ///< Null unless it was compiled from CUDA here.
  std::optional<int> max_registers;
  std::shared_ptr<const MachineCode> machine_code;  ///< Null if the cubin could not be disassembled.
};

/// Compiles for `architecture` (89 for sm_89) and picks one kernel; see select_kernel(). A template
/// that is named with its arguments is instantiated.
CompiledKernel compile_kernel(const KernelSource& source, const std::string& kernel, int architecture);
/// The same for a program's module, which has been parsed from `ptx`. All its kernels are assembled at once.
CompiledKernel assemble_kernel(const std::shared_ptr<const Module>& module, const KernelSource& source,
                               const std::string& ptx, const std::string& kernel, int architecture);

}  // namespace memwarp::ptx
