#pragma once

#include "kernels/formats/element.hpp"
#include "kernels/reference.hpp"
#include "kernels/workload.hpp"

namespace memwarp {

/// What the workloads that compute y = W x have in common: the vectors x, and the check and the error of y.
class Product {
 public:
  /// x has values that `precision` holds exactly, so that it adds nothing to the error.
  Product(const BuildContext& context, uint64_t rows, uint64_t cols, uint64_t batch,
          Element precision = Element::kF16);

  /// A copy for another run, with a reference of its own.
  Product for_run(const BuildContext& context) const;

  /// A row as it was before pruning and quantizing, and as the kernel will read it. `columns` is for a sparse
  /// row.
  void add_exact_row(uint64_t row, std::span<const float> values,
                     std::span<const uint32_t> columns = {}) const;
  void add_stored_row(uint64_t row, std::span<const float> values,
                      std::span<const uint32_t> columns = {}) const;

  /// The vectors in fp8, fp16 or fp32, each filled up with zeros to `length`. If there is an `order`, element
  /// i of each is that of column `order[i]`.
  const Buffer& allocate_x(uint64_t length, Element element = Element::kF16,
                           std::span<const uint32_t> order = {});
  /// Zeros in fp32, a vector after another. The workload gets their check and their error.
  const Buffer& allocate_y(Workload& workload, const std::string& name = "y");

 private:
  DeviceMemory* memory_;
  uint64_t rows_;
  uint64_t cols_;
  uint64_t batch_;
  std::vector<float> x_;
  std::shared_ptr<ProductReference> reference_;  ///< Null if nothing is checked.
};

}  // namespace memwarp
