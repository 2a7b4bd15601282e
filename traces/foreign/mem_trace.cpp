#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "common/error.hpp"
#include "common/line_reader.hpp"
#include "common/text.hpp"
#include "traces/foreign/access_list.hpp"
#include "traces/foreign/addresses.hpp"
#include "traces/foreign/formats.hpp"
#include "traces/foreign/sass.hpp"
#include "traces/foreign/words.hpp"
#include "traces/ptx/compile/names.hpp"

namespace memwarp {
namespace {

/// One line's access.
struct WarpAccess {
  std::pair<uint64_t, uint64_t> block_and_warp;
  std::string opcode;
  Instruction kind;
  uint64_t line = 0;
  LaneMask lanes = 0;  ///< Those whose address is not zero.
  LaneAddresses addresses{};

  uint64_t first_address() const { return lanes == 0 ? 0 : addresses[std::countr_zero(lanes)]; }
};

/// Zero marks an inactive lane, but where the trace has offsets it is also the first word of a memory. These
/// lanes are taken to read that word: those from lane 0 on that lead up to the others in even steps.
LaneMask lanes_at_offset_zero(const WarpAccess& access) {
  const LaneAddresses& addresses = access.addresses;
  if (access.lanes == 0) return 1;
  const int zeros = std::countr_zero(access.lanes);
  const uint64_t step = addresses[zeros];
  if (zeros == 0 || step >= kWindowBytes) return 0;
  int next = zeros;
  while (next < kWarpSize && addresses[next] == step) ++next;
  const bool ends = next == kWarpSize || addresses[next] == 0;
  const bool leads_up =
      next == 2 * zeros && (ends ? step == access.kind.memory.bytes : addresses[next] == 2 * step);
  return leads_up ? static_cast<LaneMask>(low_bits(zeros)) : 0;
}

/// Lines such as
///   MEMTRACE: CTX 0x.. - LAUNCH - Kernel pc 0x.. - Kernel name k - grid launch id 0 - grid size 4,1,1 -
///   block size 64,1,1 - nregs 12 - shmem 0 - ... MEMTRACE: CTX 0x.. - grid_launch_id 0 - CTA 0,0,0 - warp 1
///   - LDG.E.64 - 0x.. 0x.. ...
class MemTrace : public TraceSource {
 public:
  explicit MemTrace(const fs::path& path) : path_(path), lines_(path) {
    summary = AccessList::summary_for(path_);
  }

  std::optional<LaunchInfo> next_launch() override {
    accesses_.reset();
    std::optional<uint64_t> current;
    while (!line_.empty() || read_line()) {
      if (line_.find(" - LAUNCH - ") != std::string::npos) {
        read_announcement();
      } else if (line_.find(" - CTA ") != std::string::npos) {
        const uint64_t id = number("grid_launch_id", 0);
        if (id != current.value_or(id)) {
          add_held_copies();
          if (!accesses_->empty()) break;
        }
        if (id != current) accesses_.emplace(path_, announcement_for(id));
        current = id;
        read_access();
      }
      line_.clear();
    }
    add_held_copies();
    if (!accesses_ || accesses_->empty()) {
      if (!has_launched_) lines_.fail("the trace has no accesses");
      return std::nullopt;
    }
    has_launched_ = true;
    return accesses_->finish();
  }
  BlockTrace next() override { return accesses_->take_block(); }

 private:
  bool read_line() {
    for (std::optional<std::string_view> line; (line = lines_.next());) {
      // The program's own output may run into a line of the trace.
      if (const size_t start = line->find("MEMTRACE:"); start != std::string_view::npos) {
        line_ = line->substr(start);
        return true;
      }
    }
    return false;
  }

  /// What follows " - NAME ", up to `end`.
  std::string_view field(const char* name, const char* end = " - ") const {
    const std::string label = fmt::format(" - {} ", name);
    const size_t start = line_.find(label);
    if (start == std::string::npos) return {};
    const std::string_view rest = std::string_view(line_).substr(start + label.size());
    return trim(rest.substr(0, rest.find(end)));
  }

  uint64_t number(const char* name, std::optional<uint64_t> fallback = {}) const {
    const auto value = field(name).empty() ? fallback : parse_unsigned(field(name));
    if (!value) lines_.fail(fmt::format("'{}' needs a whole number", name));
    return *value;
  }

  Dim3 triple(const char* name) const {
    const auto value = parse_triple(field(name));
    if (!value) lines_.fail(fmt::format("'{}' needs three numbers, as in 4,1,1", name));
    return *value;
  }

  void read_announcement() {
    // A template's arguments may hold " - " too.
    const std::string_view name = field("Kernel name", " - grid launch id ");
    const LaunchInfo launch{
        .kernel = ptx::readable_name(std::string(name)),
        .grid = triple("grid size"),
        .block = triple("block size"),
        .registers_per_thread = static_cast<int>(std::min<uint64_t>(number("nregs", 0), 255)),
        .static_shared_bytes = std::min<uint64_t>(number("shmem", 0), UINT32_MAX)};
    try {
      validate_launch_shape(launch.grid, launch.block);
    } catch (const InputError& error) {
      lines_.fail(error.what());
    }
    announced_[number("grid launch id")] = launch;
  }

  /// Older versions of the tool announce a launch after counting it, so from 1, and number its accesses from
  /// 0.
  LaunchInfo announcement_for(uint64_t id) {
    if (!id_offset_ && !announced_.empty())
      id_offset_ = !announced_.contains(0) && announced_.contains(id + 1) &&
                           (id == 0 || !announced_.contains(id) || announced_.contains(1))
                       ? 1
                       : 0;
    const uint64_t announced_id = id + id_offset_.value_or(0);
    if (announced_.contains(announced_id)) return announced_[announced_id];
    if (!announced_.empty() && announced_id != id)
      lines_.fail(
          fmt::format("launches are announced with an id one above that of their accesses, but none has {}",
                      announced_id));
    return {.kernel = fmt::format("launch {}", id), .block = {kWarpSize}};
  }

  void warn_once(const std::string& opcode, const char* treatment) {
    if (warned_.insert(opcode).second)
      summary["warnings"].push_back(fmt::format("the accesses of {} {}", opcode, treatment));
  }

  void read_access() {
    const size_t last = line_.rfind(" - ");
    const size_t before = line_.rfind(" - ", last - 1);
    const std::string opcode(trim(std::string_view(line_).substr(before + 3, last - before - 3)));
    WarpAccess access{.opcode = opcode, .kind = classify_sass(opcode), .line = lines_.line_number()};
    if (!has_addresses(access.kind.op) || is_too_wide(opcode)) return warn_once(opcode, "are left out");
    std::string_view words = std::string_view(line_).substr(last + 3);
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const auto address = parse_hex(take_word(words));
      if (!address) lines_.fail("an access needs 32 addresses in hexadecimal");
      access.addresses[lane] = *address;
      if (*address != 0) access.lanes |= 1U << lane;
    }
    const Dim3 block = triple("CTA");
    access.block_and_warp = {uint64_t{block.z} << 48 | uint64_t{block.y} << 32 | block.x, number("warp")};
    if (const auto held = held_copies_.extract(access.block_and_warp)) {
      const bool is_source = held.mapped().opcode == opcode &&
                             (access.lanes == 0 || held.mapped().first_address() / kWindowBytes !=
                                                       access.first_address() / kWindowBytes);
      if (is_source) {
        shared_window_ = held.mapped().first_address() / kWindowBytes;
        return add(std::move(access));
      }
      add_lone_copy(held.mapped());
    }
    if (is_copy_to_shared(opcode) && may_be_shared(access.first_address())) {
      held_copies_.emplace(access.block_and_warp, access);
    } else {
      add(std::move(access));
    }
  }

  void add_lone_copy(const WarpAccess& access) {
    const uint64_t window = access.first_address() / kWindowBytes;
    if (window != 0 && window != shared_window_) return add(access);
    warn_once(access.opcode, "are left out where the trace has only their shared address");
  }

  void add_held_copies() {
    for (const auto& [warp, access] : std::exchange(held_copies_, {})) add_lone_copy(access);
  }

  void add(WarpAccess access) {
    Space& space = access.kind.memory.space;
    const uint64_t window = access.first_address() / kWindowBytes;
    if (space == Space::kShared && window != 0) shared_window_ = window;
    if (space == Space::kGeneric) {
      space = window != 0 && window == shared_window_ ? Space::kShared : Space::kGlobal;
      if (space == Space::kGlobal)
        warn_once(access.opcode, "are taken to be global, for the trace does not say where they lead");
    }
    if (space == Space::kLocal || (space == Space::kShared && shared_window_ == 0))
      access.lanes |= lanes_at_offset_zero(access);
    access.lanes &= addressing_lanes(access.opcode);
    if (access.lanes == 0) return;
    const auto [block, warp] = access.block_and_warp;
    const std::string fault =
        accesses_->add(block, warp, access.opcode, access.kind, access.line, access.lanes, access.addresses);
    if (!fault.empty()) lines_.fail(fault);
  }

  std::string path_;
  LineReader lines_;
  std::string line_;  ///< Read, and not yet dealt with.
  std::map<uint64_t, LaunchInfo> announced_;
  std::optional<AccessList> accesses_;
  std::set<std::string> warned_;
  std::optional<uint64_t> id_offset_;
  /// Lines of LDGSTS that may be its shared end, until their warp's next line tells.
  std::map<std::pair<uint64_t, uint64_t>, WarpAccess> held_copies_;
  uint64_t shared_window_ = 0;  ///< Its number, once a shared access has shown it.
  bool has_launched_ = false;
};

}  // namespace

std::unique_ptr<TraceSource> open_mem_trace(const fs::path& file) { return std::make_unique<MemTrace>(file); }

}  // namespace memwarp
