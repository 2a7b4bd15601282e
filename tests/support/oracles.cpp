#include "tests/support/oracles.hpp"

#include "common/process.hpp"

namespace memwarp::test {

bool has_oracles() {
  return run_process({"/usr/bin/env", "python3", "-c", "import gguf, ml_dtypes, safetensors, scipy"})
      .succeeded;
}

void run_oracles(const Sandbox& sandbox) {
  const ProcessResult result =
      run_process({"/usr/bin/env", "python3", source_path("tests/kernels/oracles.py"), sandbox.path("")});
  if (!result.succeeded) throw std::runtime_error(result.output);
}

}  // namespace memwarp::test
