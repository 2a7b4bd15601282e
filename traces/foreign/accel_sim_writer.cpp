#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <utility>
#include "common/error.hpp"
#include "common/leftovers.hpp"
#include "traces/foreign/formats.hpp"
#include "traces/foreign/sass.hpp"
#include "traces/stream/stream_reader.hpp"

namespace memwarp {
namespace {

constexpr uint64_t kSharedBase = 0x7ff1'0000'0000;
constexpr uint64_t kLocalBase = 0x7ff2'0000'0000;
constexpr size_t kMostInputs = 4;
constexpr int kInstructionBytes = 16;

/// Each instruction's registers as Accel-Sim takes them: one output at most, and a few inputs.
std::vector<std::array<std::string, 2>> name_registers(const KernelCode& code) {
  // The further outputs of an instruction go by the name of its first, and one that is folded away by that of
  // its input.
  std::vector<uint32_t> names(code.register_names);
  std::iota(names.begin(), names.end(), 0);
  for (const Instruction& instruction : code.instructions) {
    const bool passes_on = !is_issued(instruction.op) && !instruction.inputs.empty();
    for (const uint32_t output : instruction.outputs)
      names[output] = names[passes_on ? instruction.inputs.front() : instruction.outputs.front()];
  }
  const auto list = [&](std::span<const uint32_t> registers, size_t most) {
    std::set<uint32_t> distinct;
    for (size_t index = 0; index < registers.size() && distinct.size() < most; ++index)
      distinct.insert(names[registers[index]]);
    std::string text = std::to_string(distinct.size());
    // Numbers below 256 would be taken for a GPU's own, of which a wide load writes several.
    for (const uint32_t name : distinct) text += fmt::format(" R{}", 256 + name);
    return text;
  };
  std::vector<std::array<std::string, 2>> lists(code.instructions.size());
  std::ranges::transform(code.instructions, lists.begin(), [&](const Instruction& one) {
    // A store may stand for a folded instruction too. Accel-Sim would wait for its output for ever.
    return std::array{list(one.outputs, one.op == OpClass::kStore ? 0 : 1), list(one.inputs, kMostInputs)};
  });
  return lists;
}

std::string address_text(const stream::Access& access, uint64_t bytes) {
  const auto address = [&](int lane) {
    const uint64_t own = access.address(lane);
    const uint64_t unit = std::max<uint64_t>(bytes, 4);
    if (access.space == Space::kLocal) return kLocalBase + own / (unit * kWarpSize) * unit + own % unit;
    return own + (access.space == Space::kShared ? kSharedBase : 0);
  };
  const int first = std::countr_zero(access.lanes);
  const bool is_one_stretch = std::has_single_bit(uint64_t{access.lanes >> first} + 1);
  if (access.form == stream::Form::kStrided && is_one_stretch && access.space != Space::kLocal)
    return fmt::format("{} 1 {:#x} {}", bytes, address(first), access.stride);
  uint64_t previous = address(first);
  std::string text = fmt::format("{} 2 {:#x}", bytes, previous);
  for_each_bit(access.lanes & (access.lanes - 1), [&](int lane) {
    const uint64_t before = std::exchange(previous, address(lane));
    fmt::format_to(std::back_inserter(text), " {}", static_cast<int64_t>(previous - before));
  });
  return text;
}

class AccelSimWriter : public TraceSink {
 public:
  explicit AccelSimWriter(fs::path folder) : folder_(std::move(folder)) { fs::create_directories(folder_); }
  ~AccelSimWriter() override {
    for (; launches_ > 0; --launches_) remove_leftover(staged_path(launches_));
  }

  void begin_launch(const LaunchInfo& launch) override {
    launch_ = launch;
    registers_ = name_registers(launch.code);
    opcodes_.clear();
    blocks_ = 0;
    for (const BufferInfo& buffer : launch.buffers) {
      if (listed_addresses_.insert(buffer.address).second)
        list_ += fmt::format("MemcpyHtoD,{:#018x},{}\n", buffer.address, buffer.bytes);
    }
    if (file_) file_->commit();
    list_ += file_name(++launches_) + "\n";
    std::string kernel = launch.kernel;
    std::erase(kernel, ' ');
    // The opcodes are Ampere's, whatever the kernel was compiled for.
    add_leftover(staged_path(launches_));
    AtomicFile& file = file_.emplace(staged_path(launches_));
    file.write(
        fmt::format("-kernel name = {}\n-kernel id = {}\n-grid dim = ({},{},{})\n-block dim = "
                    "({},{},{})\n-shmem = {}\n-nregs = {}\n-binary version = 86\n"
                    "-cuda stream id = 0\n-shmem base_addr = {:#018x}\n-local mem base_addr = "
                    "{:#018x}\n-nvbit version = 1.7\n-accelsim tracer version = 5\n"
                    "-enable lineinfo = 0\n\n#traces format = [line_num] PC mask dest_num [reg_dests] opcode "
                    "src_num [reg_srcs] mem_width [adrrescompress?] [mem_addresses] immediate\n\n",
                    kernel, launches_, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x,
                    launch.block.y, launch.block.z, launch.static_shared_bytes + launch.dynamic_shared_bytes,
                    launch.registers_per_thread, kSharedBase, kLocalBase));
  }

  void add_block(const BlockTrace& block) override {
    const Dim3 position = launch_.grid.position(blocks_++);
    AtomicFile& file = *file_;
    file.write(fmt::format("#BEGIN_TB\n\nthread block = {},{},{}\n", position.x, position.y, position.z));
    for (size_t warp = 0; warp < block.warps.size(); ++warp) {
      lines_.clear();
      warp_lanes_ = 0;
      for (reader_.open(block, warp); reader_.has_item();) {
        if (reader_.at_barrier()) {
          reader_.barrier();
        } else {
          add_run();
        }
      }
      file.write(fmt::format("\nwarp = {}\ninsts = {}\n", warp, std::ranges::count(lines_, '\n')));
      file.write(lines_);
    }
    file.write("\n#END_TB\n\n");
  }

  void finish(const nlohmann::ordered_json& /*summary*/) override {
    if (file_) file_->commit();
    for (uint64_t launch = 1; launch <= launches_; ++launch)
      fs::rename(staged_path(launch), folder_ / file_name(launch));
    write_file(folder_ / "kernelslist.g", list_);
  }

 private:
  static std::string file_name(uint64_t launch) { return fmt::format("kernel-{}.traceg", launch); }
  /// An older trace in the folder stays whole until this one is, and only one file is open at a time.
  fs::path staged_path(uint64_t launch) const {
    return folder_ / fmt::format(".{}.{}", file_name(launch), getpid());
  }

  void add_run() {
    const auto [number, lanes] = reader_.run();
    const Run& run = launch_.code.runs[number];
    warp_lanes_ |= lanes;
    for (uint32_t index = run.first; index < run.first + run.count; ++index) {
      const Instruction& instruction = launch_.code.instructions[index];
      stream::Access access{.lanes = lanes};
      if (is_bulk(instruction.op) || instruction.op == OpClass::kGroupTensor)
        throw InputError("Accel-Sim's trace format has no bulk copies and no wgmma, which '{}' uses",
                         launch_.kernel);
      // Of a generic access that spans spaces, the first part is kept.
      if (has_addresses(instruction.op)) {
        access = reader_.access();
        for (bool more = access.continues; more;) more = reader_.access().continues;
      }
      if (!is_issued(instruction.op)) continue;
      const bool is_last = index + 1 == run.first + run.count;
      const bool has_list =
          has_addresses(instruction.op) && access.space != Space::kConstant && access.lanes != 0;
      // An exit and a branch are one class here, and Accel-Sim tells them apart. So they get a PC each.
      // It fails unless every lane exits, so the last exit stands for the earlier ones too.
      const bool exits = is_last && instruction.op == OpClass::kBranch && !reader_.has_item();
      std::string& opcode = opcodes_.try_emplace(index).first->second;
      if (opcode.empty())
        opcode =
            instruction.op == OpClass::kBarrier && !is_last ? "NOP" : opcode_for(instruction, access.space);
      fmt::format_to(std::back_inserter(lines_), "{:04x} {:08x} {} {} {} {} 0\n",
                     (index + (exits ? launch_.code.instructions.size() : 0)) * kInstructionBytes,
                     exits ? warp_lanes_ : access.lanes, registers_[index][0], exits ? "EXIT" : opcode,
                     registers_[index][1], has_list ? address_text(access, instruction.memory.bytes) : "0");
    }
  }

  static std::string opcode_for(const Instruction& instruction, Space space) {
    if (instruction.memory.space != Space::kGeneric)
      return sass_opcode(instruction, instruction.memory.space);
    return sass_opcode(instruction, space == Space::kConstant ? space : Space::kGeneric);
  }

  fs::path folder_;
  std::string list_;
  std::set<uint64_t> listed_addresses_;
  uint64_t launches_ = 0;
  std::optional<AtomicFile> file_;
  LaunchInfo launch_;
  std::vector<std::array<std::string, 2>> registers_;
  std::map<uint32_t, std::string> opcodes_;
  uint64_t blocks_ = 0;
  StreamReader reader_;
  std::string lines_;
  LaneMask warp_lanes_ = 0;  ///< That have run so far.
};

}  // namespace

std::unique_ptr<TraceSink> create_accel_sim_trace(const fs::path& folder) {
  return std::make_unique<AccelSimWriter>(folder);
}

}  // namespace memwarp
