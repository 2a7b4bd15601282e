#include "traces/ptx/compile/disassembler.hpp"

#include "common/error.hpp"
#include "common/text.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/run_tool.hpp"
#include "traces/ptx/compile/toolkit.hpp"

namespace memwarp::ptx {

std::string disassemble(const std::string& cubin) {
  return cached("encoded sass " + digest(cubin), [&] {
    if (find_toolkit().nvdisasm.empty())
      throw InputError("nvdisasm is neither in the toolkit nor on PATH ('./dev build' installs it)");
    const TemporaryFolder scratch;
    const std::string input = scratch.path() / "kernel.cubin";
    write_file(input, cubin);
    ProcessResult result = run_tool({find_toolkit().nvdisasm, "-c", "-gp", "-hex", input}, scratch);
    if (!result.succeeded) throw InputError("nvdisasm failed: {}", trim(result.output));
    return std::move(result.output);
  });
}

}  // namespace memwarp::ptx
