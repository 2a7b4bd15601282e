#pragma once

#include <nlohmann/json_fwd.hpp>

#include "traces/file/compressed_stream.hpp"
#include "traces/launch_info.hpp"
#include "traces/stream/block_trace.hpp"

namespace memwarp {

/// Writes a native trace. The file appears only on finish().
class TraceWriter {
 public:
  explicit TraceWriter(const fs::path& path);

  void begin_launch(const LaunchInfo& launch);
  /// Called once for each block of the launch, in order.
  void add_block(const BlockTrace& block);
  /// `summary` is what a replay should report of the run that was traced.
  void finish(const nlohmann::ordered_json& summary);

 private:
  void write_record(const nlohmann::ordered_json& record);
  void write_part(std::span<const uint32_t> words, bool more);

  AtomicFile file_;
  CompressedOutput output_;
};

/// Passes another source's blocks on and writes each to a trace.
class RecordingSource : public BlockSource {
 public:
  RecordingSource(BlockSource& source, TraceWriter& writer) : source_(&source), writer_(&writer) {}
  BlockTrace next() override {
    BlockTrace block = source_->next();
    writer_->add_block(block);
    return block;
  }

 private:
  BlockSource* source_;
  TraceWriter* writer_;
};

}  // namespace memwarp
