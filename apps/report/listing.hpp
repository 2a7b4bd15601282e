#pragma once

#include <string>
#include <vector>

/// What `memwarp list` prints.
namespace memwarp {

/// `topic` is "gpus", "workloads", "studies", "metrics", "keys", a GPU or a workload. Empty is the first
/// four.
std::string text_listing(const std::string& topic);
/// All the topics.
std::string json_listing();

}  // namespace memwarp
