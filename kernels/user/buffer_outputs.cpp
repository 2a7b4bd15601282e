#include "kernels/user/buffer_outputs.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "kernels/user/expectation.hpp"

namespace memwarp {

Assignment parse_dump(const std::string& text) {
  Assignment dump = parse_assignment(text, "--dump");
  if (dump.value.starts_with('@')) dump.value.erase(0, 1);
  return dump;
}

void BufferOutputs::add_dumps(const std::vector<std::string>& texts, std::vector<ArgumentSpec>& buffers) {
  for (const std::string& text : texts) {
    const auto [name, file] = parse_dump(text);
    dumps.emplace_back(find_buffer(buffers, name, "--dump"), file);
    require_writable(dumps.back().second);
  }
}

void BufferOutputs::add_expectations(const std::vector<std::string>& texts,
                                     std::vector<ArgumentSpec>& buffers) {
  for (const std::string& text : texts) {
    const auto [name, file] = parse_assignment(text, "--expect");
    const ArgumentSpec& buffer = find_buffer(buffers, name, "--expect");
    expect(buffer, ArgumentSpec::parse(name, file.starts_with('@') ? file : "@" + file, "--expect"));
  }
}

void BufferOutputs::expect(const ArgumentSpec& buffer, const ArgumentSpec& array) {
  const bool has_an_order =
      std::ranges::count_if(array.shape.dimensions, [](uint64_t length) { return length > 1; }) > 1;
  if (has_an_order && array.shape.column_major != buffer.shape.column_major)
    throw InputError("{}: the array is in {} order, and the buffer '{}' is not. Save it through np.{}",
                     array.file, array.shape.column_major ? "Fortran" : "C", buffer.name,
                     array.shape.column_major ? "ascontiguousarray" : "asfortranarray");
  expectations.emplace_back(buffer, array);
}

void BufferOutputs::attach(const BuildContext& context, const std::vector<MistypedZeros>& zeros,
                           Workload& workload) const {
  const DeviceMemory& memory = context.memory;
  const auto guard = [&](const ArgumentSpec& buffer) {
    for (const MistypedZeros& one : zeros) {
      if (one.contents.data() == memory.find(buffer.name)->data)
        workload.dumps.insert(workload.dumps.begin(), [one] { one.require_unwritten(); });
    }
  };
  for (const auto& dump : dumps) {
    guard(dump.first);
    workload.dumps.emplace_back(
        [&memory, dump] { write_npy(dump.second, dump.first.shape, memory.find(dump.first.name)->data); });
  }
  if (!context.with_checks) return;
  for (const auto& expected : expectations) {
    guard(expected.first);
    workload.checks.emplace_back([&memory, expected, allowed = tolerance] {
      return compare_buffer(*memory.find(expected.first.name), *expected.first.shape.type, expected.second,
                            allowed);
    });
  }
}

}  // namespace memwarp
