#pragma once

#include "kernels/user/argument_spec.hpp"
#include "kernels/user/value_writer.hpp"
#include "kernels/workload.hpp"

namespace memwarp {

/// What is done with a user's buffers once the launches have run.
struct BufferOutputs {
  /// From the values of --dump.
  void add_dumps(const std::vector<std::string>& texts, std::vector<ArgumentSpec>& buffers);
  /// From those of --expect.
  void add_expectations(const std::vector<std::string>& texts, std::vector<ArgumentSpec>& buffers);
  void expect(const ArgumentSpec& buffer, const ArgumentSpec& array);
  /// Gives the workload its dumps and checks.
  void attach(const BuildContext& context, const std::vector<MistypedZeros>& zeros, Workload& workload) const;

  std::optional<double> tolerance;
  std::vector<std::pair<ArgumentSpec, std::string>> dumps;  ///< Each buffer with its .npy file.
  std::vector<std::pair<ArgumentSpec, ArgumentSpec>> expectations;
};

/// The buffer and the file of a --dump, whose '@' is optional.
Assignment parse_dump(const std::string& text);

}  // namespace memwarp
