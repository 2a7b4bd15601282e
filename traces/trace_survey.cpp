#include "traces/trace_survey.hpp"

#include <xxhash.h>

#include <bit>

namespace memwarp {

TraceSurvey::TraceSurvey(const KernelCode& code, const DeviceMemory& memory) : memory_(&memory) {
  for (const Run& run : code.runs) {
    std::vector<const Instruction*>& accesses = accesses_of_run_.emplace_back();
    for (const Instruction& instruction : std::span(code.instructions).subspan(run.first, run.count)) {
      if (has_addresses(instruction.op)) accesses.push_back(&instruction);
    }
  }
}

void TraceSurvey::add(const BlockTrace& block) {
  for (size_t index = 0; index < block.warps.size(); ++index) {
    for (const ChunkStore::Chunk& chunk : block.warps[index].chunks) {
      add_to_digest(chunk.words(unpacked_), false);
    }
    add_to_digest(block.tail(block.warps[index]), true);
    for (reader_.open(block, index); reader_.has_item();) {
      if (reader_.at_barrier()) {
        reader_.barrier();
      } else {
        add_run(reader_.run().run);
      }
    }
  }
}

void TraceSurvey::add_to_digest(std::span<const uint32_t> words, bool ends_warp) {
  const XXH128_hash_t own = XXH3_128bits(words.data(), words.size_bytes());
  const std::array<uint64_t, 5> both{digest_[0], digest_[1], own.low64, own.high64, ends_warp ? 1U : 0U};
  const XXH128_hash_t chained = XXH3_128bits(both.data(), sizeof both);
  digest_ = {chained.low64, chained.high64};
}

void TraceSurvey::add_run(uint32_t run) {
  for (const Instruction* instruction : accesses_of_run_[run]) {
    for (bool continues = true; continues;) {
      const stream::Access access = reader_.access();
      if (access.space == Space::kGlobal && access.lanes != 0) add_access(*instruction, access);
      continues = access.continues;
    }
  }
}

void TraceSurvey::add_access(const Instruction& instruction, const stream::Access& access) {
  if (access.form == stream::Form::kStrided && turn_to(access.address(std::countr_zero(access.lanes))) &&
      buffer_->kind == MemoryKind::kDevice &&
      access.address(static_cast<int>(std::bit_width(access.lanes)) - 1) - buffer_->address < buffer_->bytes)
    return;
  const bool writes = instruction.op != OpClass::kLoad && instruction.op != OpClass::kBulkLoad;
  for_each_bit(access.lanes, [&](int lane) {
    const uint64_t address = access.address(lane);
    if (!turn_to(address) || buffer_->kind == MemoryKind::kDevice) return;
    std::array<double, 2>& lanes = use_->lanes[instruction.source];
    lanes[0] += !writes || instruction.op == OpClass::kAtomic ? 1 : 0;
    lanes[1] += writes ? 1 : 0;
    if (buffer_->kind == MemoryKind::kManaged)
      use_->pieces[(address - buffer_->address) / kPieceBytes] |= writes;
  });
}

bool TraceSurvey::turn_to(uint64_t address) {
  if (buffer_ != nullptr && address - buffer_->address < buffer_->bytes) return true;
  buffer_ = memory_->overlapping(address);
  if (buffer_ != nullptr) use_ = &uses_[buffer_->address];
  return buffer_ != nullptr;
}

std::vector<BufferInfo> TraceSurvey::touched_buffers() const {
  std::vector<BufferInfo> buffers;
  buffers.reserve(uses_.size());
  for (const auto& [address, use] : uses_) buffers.push_back(*memory_->overlapping(address));
  return buffers;
}

}  // namespace memwarp
