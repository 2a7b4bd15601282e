#include "sim/advice/remedy.hpp"

#include <memory>

#include "traces/stream/stream_reader.hpp"
#include "traces/stream/stream_writer.hpp"

namespace memwarp {
namespace {

/// Between the data of one copy of the blocks and that of the next.
constexpr uint64_t kCopyDistance = uint64_t{1} << 42;

class RemediedSource : public BlockSource {
 public:
  RemediedSource(const RecordedLaunch& original, const Remedy& remedy)
      : original_(&original),
        remedy_(&remedy),
        source_(original.open()),
        writer_(std::make_shared<ChunkStore>()) {}

  BlockTrace next() override {
    if (taken_ != 0 && taken_ % original_->info.grid.count() == 0) {
      source_ = original_->open();
      shift_ += kCopyDistance;
    }
    ++taken_;
    BlockTrace block = source_->next();
    if (shift_ == 0 && remedy_->rewrites.empty() && !remedy_->removes_accesses) return block;
    BlockTrace changed;
    for (size_t warp = 0; warp < block.warps.size(); ++warp) {
      for (reader_.open(block, warp); reader_.has_item();) copy_item();
      writer_.finish(changed);
    }
    return changed;
  }

 private:
  void copy_item() {
    if (reader_.at_barrier()) return writer_.add_barrier(reader_.barrier());
    const auto [number, lanes] = reader_.run();
    writer_.begin_run(number, lanes);
    const KernelCode& code = original_->info.code;
    const Run& run = code.runs[number];
    for (uint32_t index = run.first; index < run.first + run.count; ++index) {
      for (bool more = has_addresses(code.instructions[index].op); more;) {
        const stream::Access access = reader_.access();
        if (has_addresses(remedy_->launch.code.instructions[index].op)) copy_access(index, access);
        more = access.continues;
      }
    }
  }

  void copy_access(uint32_t instruction, const stream::Access& access) {
    const auto rewrite = remedy_->rewrites.find(instruction);
    const uint64_t shift = access.space == Space::kGlobal ? shift_ : 0;
    if (access.lanes == 0 || (rewrite == remedy_->rewrites.end() && shift == 0))
      return writer_.copy_access(access);
    WarpAccess lanes{access.lanes, original_->info.code.instructions[instruction].memory.bytes};
    for_each_bit(access.lanes, [&](int lane) { lanes.address[lane] = access.address(lane) + shift; });
    if (rewrite != remedy_->rewrites.end()) rewrite->second(access.space, lanes);
    writer_.add_access(access.space, lanes.lanes, lanes.address, access.continues);
  }

  const RecordedLaunch* original_;
  const Remedy* remedy_;
  std::unique_ptr<BlockSource> source_;
  StreamReader reader_;
  StreamWriter writer_;
  uint64_t taken_ = 0;
  uint64_t shift_ = 0;
};

}  // namespace

void Remedy::remove_access(uint32_t instruction) {
  removes_accesses = true;
  launch.code.instructions[instruction].op = OpClass::kFolded;
  launch.code.instructions[instruction].memory = {};
}

RecordedLaunch Remedy::apply_to(const RecordedLaunch& original) const {
  return {launch, [this, &original] { return std::make_unique<RemediedSource>(original, *this); }};
}

}  // namespace memwarp
