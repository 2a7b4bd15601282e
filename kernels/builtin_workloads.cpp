#include "kernels/builtin_workloads.hpp"

#include "common/error.hpp"

namespace memwarp {

const std::vector<BuiltinWorkload>& builtin_workloads() {
  static const std::vector<BuiltinWorkload> workloads{gemv_workload(),
                                                      gemm_workload(),
                                                      sparse24_workload(),
                                                      spmv_workload(),
                                                      block_sparse_workload(),
                                                      attention_workload(),
                                                      prefill_attention_workload(),
                                                      repack_workload(),
                                                      copy_workload(),
                                                      transpose_workload(),
                                                      reduce_workload(),
                                                      saxpy_workload()};
  return workloads;
}

const BuiltinWorkload& find_builtin_workload(const std::string& name) {
  std::vector<std::string> names;
  for (const BuiltinWorkload& workload : builtin_workloads()) {
    if (workload.name == lower_case(name)) return workload;
    names.push_back(workload.name);
  }
  throw InputError("unknown workload '{}'{}. Give a .cu, .ptx or .yaml file, or one of: {}", name,
                   suggest(name, names), join(names));
}

}  // namespace memwarp
