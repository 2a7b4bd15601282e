#pragma once

#include "kernels/workload.hpp"

namespace memwarp {

struct BuiltinWorkload {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  Workload (*build)(Parameters&, const BuildContext&);
  /// What `tune` tries if it is not told, each as KEY=A,B,C.
  std::vector<std::string> tuning_axes;
};

// One file each.
BuiltinWorkload attention_workload();
BuiltinWorkload block_sparse_workload();
BuiltinWorkload copy_workload();
BuiltinWorkload gemm_workload();
BuiltinWorkload gemv_workload();
BuiltinWorkload prefill_attention_workload();
BuiltinWorkload reduce_workload();
BuiltinWorkload repack_workload();
BuiltinWorkload saxpy_workload();
BuiltinWorkload sparse24_workload();
BuiltinWorkload spmv_workload();
BuiltinWorkload transpose_workload();

const std::vector<BuiltinWorkload>& builtin_workloads();
/// An unknown name is an error that suggests the nearest.
const BuiltinWorkload& find_builtin_workload(const std::string& name);

}  // namespace memwarp
