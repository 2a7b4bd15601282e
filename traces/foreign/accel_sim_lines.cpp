#include "traces/foreign/accel_sim_lines.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/error.hpp"
#include "common/text.hpp"
#include "traces/foreign/addresses.hpp"
#include "traces/foreign/sass.hpp"
#include "traces/foreign/words.hpp"
#include "traces/ptx/compile/names.hpp"

namespace memwarp {
namespace {

constexpr uint32_t kZeroRegister = 255;
constexpr uint32_t kMaxRegister = 1 << 20;

std::pair<std::string_view, std::string_view> split_assignment(std::string_view text) {
  const size_t equals = std::min(text.find('='), text.size());
  return {trim(text.substr(0, equals)), trim(text.substr(std::min(equals + 1, text.size())))};
}

std::vector<uint32_t> register_numbers(std::string_view names) {
  std::vector<uint32_t> numbers;
  for (std::string_view name; !(name = take_word(names)).empty();) {
    const auto number = name.starts_with('R') ? parse_unsigned(name.substr(1)) : std::nullopt;
    if (number && *number != kZeroRegister && *number < kMaxRegister)
      numbers.push_back(static_cast<uint32_t>(*number));
  }
  return numbers;
}

}  // namespace

AccelSimLines::AccelSimLines(const fs::path& file) : launch{.grid = {0}, .block = {0}}, lines_(file) {
  for (std::optional<std::string_view> line; (line = lines_.next()) && !trim(*line).starts_with("#traces");) {
    const std::string_view text = trim(*line);
    if (text.empty()) continue;
    if (!text.starts_with('-')) fail("expected '-key = value', or '#traces format' to end the header");
    const auto [key, value] = split_assignment(text.substr(1));
    read_header_line(key, value);
  }
  try {
    validate_launch_shape(launch.grid, launch.block);
  } catch (const InputError& error) {
    fail(fmt::format("the header's grid dim or block dim is missing or wrong: {}", error.what()));
  }
}

void AccelSimLines::read_header_line(std::string_view key, std::string_view value) {
  const auto require = [&](auto parsed) {
    if (!parsed) fail(fmt::format("'{}' is no value for {}", value, key));
    return *parsed;
  };
  if (key == "kernel name") launch.kernel = ptx::readable_name(std::string(value));
  if (key == "grid dim") launch.grid = require(parse_triple(value));
  if (key == "block dim") launch.block = require(parse_triple(value));
  if (key == "shmem")
    launch.static_shared_bytes = std::min<uint64_t>(require(parse_unsigned(value)), UINT32_MAX);
  if (key == "nregs")
    launch.registers_per_thread = static_cast<int>(std::min<uint64_t>(require(parse_unsigned(value)), 255));
  if (key == "shmem base_addr") shared_base_ = require(parse_hex(value));
  if (key == "local mem base_addr") local_base_ = require(parse_hex(value));
  if (key == "accelsim tracer version") version_ = require(parse_number(value));
  if (key == "enable lineinfo") has_line_numbers_ = require(parse_switch(value));
}

std::optional<AccelSimLines::Step> AccelSimLines::read_structure(std::string_view text) {
  if (instructions_left_ > 0) fail("the warp has fewer instructions than 'insts' says");
  awaits_copy_source_ = false;
  if (text.front() == '#') {
    if (text == "#END_TB") in_block_ = false;
    if (text != "#BEGIN_TB") return std::nullopt;
    in_block_ = true;
    warp = UINT32_MAX;
    return Step::kBlock;
  }
  auto [key, value] = split_assignment(text);
  if (!in_block_ || (key == "insts" && warp == UINT32_MAX)) fail("this stands outside a block or a warp");
  if (key == "insts") instructions_left_ = take_decimal(value, "the count of instructions");
  if (key != "warp") return std::nullopt;
  const int64_t number = take_decimal(value, "the warp's number");
  if (number < 0 || number >= launch.warps_per_block()) fail("the block has no such warp");
  warp = static_cast<uint32_t>(number);
  return Step::kWarp;
}

bool AccelSimLines::follows_as_before(std::string_view line) const {
  if (sites_.empty()) return false;
  const Site& expected = sites_[sites_[site].next];
  return !expected.is_copy && line.starts_with(expected.start);
}

AccelSimLines::Step AccelSimLines::next() {
  for (std::optional<std::string_view> line; (line = lines_.next());) {
    if (instructions_left_ > 0 && follows_as_before(*line)) {
      --instructions_left_;
      site = sites_[site].next;
      lanes = sites_[site].lanes;
      rest_ = line->substr(sites_[site].start.size());
      return Step::kInstruction;
    }
    std::string_view text = trim(*line);
    if (text.empty()) continue;
    const bool is_structure = text.front() == '#' || text.find('=') != std::string_view::npos;
    if (const std::optional<Step> step = is_structure ? read_structure(text) : read_instruction(text))
      return *step;
  }
  if (in_block_) fail("the file ends within a block, and may be truncated");
  return Step::kEnd;
}

uint64_t AccelSimLines::take_hex(std::string_view& text, const char* what) const {
  const auto value = parse_hex(take_word(text));
  if (!value) fail(fmt::format("expected {} in hexadecimal", what));
  return *value;
}

int64_t AccelSimLines::take_decimal(std::string_view& text, const char* what) const {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  int64_t value = 0;
  const auto [end, error] = std::from_chars(std::ranges::find_if_not(text, is_blank), text.end(), value);
  if (error != std::errc() || (end != text.end() && !is_blank(*end))) fail(fmt::format("expected {}", what));
  text = {end, text.end()};
  return value;
}

std::string_view AccelSimLines::take_registers(std::string_view& text) const {
  const int64_t count = take_decimal(text, "a count of registers");
  const std::string_view start = text;
  for (int64_t index = 0; index < count; ++index) {
    if (take_word(text).empty()) fail("the line has fewer registers than it says");
  }
  return start.substr(0, start.size() - text.size());
}

std::optional<AccelSimLines::Step> AccelSimLines::read_instruction(std::string_view text) {
  if (instructions_left_-- == 0)
    fail(
        "an instruction stands outside a warp's count of 'insts'. A raw .trace file needs Accel-Sim's "
        "post-processing first");
  const std::string_view whole = text;
  for (int skipped = 0; version_ < 3 && skipped < 4; ++skipped) take_decimal(text, "the block and the warp");
  source_line = has_line_numbers_ ? static_cast<uint32_t>(take_decimal(text, "the source line")) : 0;
  const uint64_t pc = take_hex(text, "the PC");
  lanes = static_cast<LaneMask>(take_hex(text, "the mask"));
  const std::string_view operation = text;
  outputs_ = take_registers(text);
  const std::string_view name = take_word(text);
  inputs_ = take_registers(text);
  rest_ = text;
  if (rest_.empty()) fail("the line ends before the access's width");
  if (is_copy_to_shared(name) && keep_copy_target()) return std::nullopt;
  find_site(pc, operation.substr(0, operation.size() - rest_.size()), name);
  sites_[site].start = whole.substr(0, whole.size() - rest_.size() + 1);
  sites_[site].lanes = lanes;
  return Step::kInstruction;
}

void AccelSimLines::find_site(uint64_t pc, std::string_view operation, std::string_view name) {
  constexpr size_t kMaxSites = 1 << 20;
  const uint64_t hash = std::hash<std::string_view>()(operation) + pc;
  const auto [first, last] = sites_by_hash_.equal_range(hash);
  auto found = std::find_if(first, last, [&](const auto& entry) {
    return sites_[entry.second].pc == pc && sites_[entry.second].operation == operation;
  });
  if (found == last) {
    if (sites_.size() == kMaxSites) fail("the kernel has over 2^20 instructions");
    found = sites_by_hash_.emplace(hash, sites_.size());
    sites_.push_back({.opcode = std::string(name),
                      .pc = pc,
                      .operation = std::string(operation),
                      .addressing = addressing_lanes(name),
                      .is_copy = is_copy_to_shared(name)});
  }
  sites_[site].next = found->second;
  site = found->second;
}

bool AccelSimLines::keep_copy_target() {
  if (!awaits_copy_source_) copy_target_.clear();
  if (std::exchange(awaits_copy_source_, false)) return false;
  std::string_view text = rest_;
  if (take_decimal(text, "the access's width") != 0 && lanes != 0) {
    take_word(text);
    const uint64_t first = take_hex(text, "an address");
    has_copy_targets_ = first < kWindowBytes || (shared_base_ != 0 && first - shared_base_ < kWindowBytes);
  }
  if (has_copy_targets_) copy_target_ = rest_;
  return awaits_copy_source_ = has_copy_targets_;
}

Instruction AccelSimLines::describe() const {
  if (is_too_wide(opcode()))
    fail(fmt::format("{}: accesses of over 16 bytes a lane are not modelled", opcode()));
  Instruction instruction = classify_sass(opcode());
  instruction.outputs = register_numbers(outputs_);
  instruction.inputs = register_numbers(inputs_);
  instruction.source.line = source_line != 0 ? source_line : static_cast<uint32_t>(lines_.line_number());
  instruction.memory.asynchronous = is_copy_to_shared(opcode());
  if (instruction.op == OpClass::kCopyWait && has_immediates()) {
    const std::string_view rest = trim(rest_);
    const int64_t pending = parse_integer(rest.substr(rest.find_last_of(" \t") + 1)).value_or(0);
    instruction.parameter = static_cast<uint32_t>(std::clamp<int64_t>(pending, 0, kMaxPendingCopyGroups));
  }
  // Only the first register of a wide result is named.
  if (instruction.op == OpClass::kLoad && instruction.outputs.size() == 1 &&
      instruction.outputs.front() < kZeroRegister) {
    const size_t words =
        size_t{1} * std::popcount(sites_[site].addressing) * instruction.memory.bytes / kWarpSize / 4;
    while (instruction.outputs.size() < words) instruction.outputs.push_back(instruction.outputs.back() + 1);
  }
  return instruction;
}

void AccelSimLines::spread_over_lanes(uint64_t address, int64_t mode, int64_t stride,
                                      LaneAddresses& addresses) {
  addresses[std::countr_zero(lanes)] = address;
  for_each_bit(lanes & (lanes - 1), [&](int lane) {
    addresses[lane] = address = mode == 0
                                    ? take_hex(rest_, "an address")
                                    : address + (mode == 1 ? stride : take_decimal(rest_, "a difference"));
  });
}

void AccelSimLines::read_addresses(const MemoryInfo& memory, StreamWriter& stream) {
  if (take_decimal(rest_, "the access's width") == 0 || lanes == 0) return stream.copy_access({});
  const int64_t mode = take_decimal(rest_, "the mode of the addresses");
  if (mode < 0 || mode > 2) fail("the mode of the addresses must be 0, 1 or 2");
  const uint64_t first = take_hex(rest_, "an address");
  const int64_t stride = mode == 1 ? take_decimal(rest_, "a stride") : 0;
  const auto is_within = [&](uint64_t base) { return base != 0 && first - base < kWindowBytes; };
  Space space = memory.space;
  if (space == Space::kGeneric)
    space = is_within(shared_base_)  ? Space::kShared
            : is_within(local_base_) ? Space::kLocal
                                     : Space::kGlobal;
  const uint64_t kept_bits = space == Space::kGlobal ? ~uint64_t{0} : kWindowBytes - 1;
  const uint64_t wrong_bits = (memory.bytes - 1U) | ~low_bits(56);
  const LaneMask used = lanes & sites_[site].addressing;
  if (mode == 1 && used == kAllLanes && space != Space::kLocal && stride >= 0 &&
      stride <= stream::kMaxStride && ((first | stride) & wrong_bits) == 0)
    return stream.copy_access(
        {.lanes = lanes, .space = space, .stride = static_cast<int32_t>(stride), .base = first & kept_bits});

  LaneAddresses addresses{};
  spread_over_lanes(first, mode, stride, addresses);
  for_each_bit(used, [&](int lane) {
    if ((addresses[lane] & wrong_bits) != 0) fail(describe_bad_address(addresses[lane], memory.bytes));
    addresses[lane] &= kept_bits;
  });
  for_each_bit(space == Space::kLocal ? lanes : 0, [&](int lane) {
    addresses[lane] = place_local_address(addresses[lane], memory.bytes, lane, launch);
  });
  stream.add_access(space, used, addresses);
}

void AccelSimLines::read_copy_target(const MemoryInfo& memory, StreamWriter& stream) {
  rest_ = copy_target_;
  if (!rest_.empty()) return read_addresses(memory, stream);
  // Accel-Sim's post-processing drops that line. Most kernels copy without bank conflicts.
  stream.copy_access({.lanes = lanes, .space = Space::kShared, .stride = memory.bytes});
}

}  // namespace memwarp
