#pragma once

#include <string>
#include <vector>

/// What `memwarp list` prints.
namespace memwarp {

/// `topic` is "gpus", "workloads", "studies", "metrics", "keys", "compressors", "llm", a GPU or a workload.
/// Empty is the first four.
std::string text_listing(const std::string& topic);
/// The GPUs with their values, the workloads, the studies and the metrics.
std::string json_listing();

}  // namespace memwarp
