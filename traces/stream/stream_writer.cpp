#include "traces/stream/stream_writer.hpp"

#include <vector>

namespace memwarp {

void StreamWriter::reorder_accesses(const Mark& mark, std::span<const uint32_t> order) {
  thread_local std::vector<uint32_t> words;
  thread_local std::vector<stream::Access> parts;
  thread_local std::vector<size_t> first_parts;
  words.assign(words_.data() + mark.size, words_.data() + size_);
  parts.clear();
  first_parts.clear();
  uint64_t previous_base = mark.previous_base;
  for (size_t at = 0; at < words.size(); at += stream::kAccessWords + stream::list_words(parts.back().form)) {
    if (parts.empty() || !parts.back().continues) first_parts.push_back(parts.size());
    parts.push_back(stream::Access::decode(&words[at], previous_base));
  }
  rewind(mark);
  for (const uint32_t access : order) {
    size_t part = first_parts.at(access);
    do {
      copy_access(parts[part]);
    } while (parts[part++].continues);
  }
}

}  // namespace memwarp
