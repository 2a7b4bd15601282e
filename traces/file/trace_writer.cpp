#include "traces/file/trace_writer.hpp"

#include <nlohmann/json.hpp>

#include "traces/file/format.hpp"
#include "traces/file/json_text.hpp"
#include "traces/file/launch_json.hpp"

namespace memwarp {

static_assert(std::endian::native == std::endian::little, "traces are stored little-endian");

TraceWriter::TraceWriter(const fs::path& path) : file_(path), output_(file_) {
  file_.write(trace_file::kMagic);
  file_.write(&trace_file::kVersion, sizeof trace_file::kVersion);
}

void TraceWriter::write_record(const nlohmann::ordered_json& record) {
  const std::string text = json_text(record, -1);
  const auto bytes = static_cast<uint32_t>(text.size());
  output_.write(&bytes, sizeof bytes);
  output_.write(text.data(), text.size());
}

void TraceWriter::write_part(std::span<const uint32_t> words, bool more) {
  const uint32_t length = static_cast<uint32_t>(words.size()) | (more ? trace_file::kMorePartsFlag : 0);
  output_.write(&length, sizeof length);
  output_.write(words.data(), words.size_bytes());
}

void TraceWriter::begin_launch(const LaunchInfo& launch) {
  nlohmann::ordered_json json = launch_to_json(launch);
  std::vector<BufferContents::Bytes> changed;
  for (const BufferContents& contents : launch.contents) {
    BufferContents::Bytes& latest = latest_contents_[launch.buffers[contents.buffer].address];
    const auto follows = [&](const BufferContents::Bytes& bytes) {
      if (bytes == latest) return false;
      changed.push_back(latest = bytes);
      return true;
    };
    json["contents"].push_back({{"buffer", contents.buffer},
                                {"before", follows(contents.before)},
                                {"after", follows(contents.after)}});
  }
  write_record({{"launch", json}});
  for (const BufferContents::Bytes& bytes : changed) {
    for (size_t done = 0; done < bytes->size(); done += trace_file::kPieceBytes)
      output_.write(bytes->data() + done, std::min(bytes->size() - done, trace_file::kPieceBytes));
  }
}

void TraceWriter::add_block(const BlockTrace& block) {
  std::vector<uint32_t> words;
  for (const BlockTrace::Warp& warp : block.warps) {
    for (const ChunkStore::Chunk& chunk : warp.chunks) {
      write_part(chunk.words(words), true);
    }
    write_part(block.tail(warp), false);
  }
}

void TraceWriter::finish(const nlohmann::ordered_json& summary) {
  write_record({{"summary", summary}});
  output_.finish();
  file_.write(trace_file::kEndMagic);
  file_.commit();
}

}  // namespace memwarp
