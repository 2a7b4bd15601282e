#pragma once

#include <memory>

#include "kernels/user/file_workload.hpp"
#include "kernels/user/given_value.hpp"

namespace memwarp {

/// A copy of one array, or of several that overlap. It becomes one buffer.
struct HostBlock {
  HostBlock(uint64_t its_bytes, uint64_t its_offset_bytes);

  std::shared_ptr<void> storage;
  uint64_t bytes;
  uint64_t offset_bytes;  ///< From the start of the array that it is a part of.
};

/// An argument from Python. An array has its place in a block, and no address yet.
struct HostArgument {
  GivenValue value;
  std::optional<HostBlock> block;
  uint64_t start_byte = 0;
  uint64_t bytes = 0;
};

/// What Python gives for one launch. The kernel works on the blocks themselves.
struct HostArguments {
  std::vector<HostArgument> values;
  std::vector<std::string> scalars;  ///< Those among them, as `--arg` spells them.
  bool has_any_key = false;          ///< Whether a setting that the launch lacks was for making these.
  bool wants_results = false;
};

/// The kernel of `launch`, with these settings and arguments.
Workload own_workload(const std::string& path, FileLaunch launch, const std::vector<Assignment>& settings,
                      const HostArguments& arguments, const BuildContext& context);

}  // namespace memwarp
