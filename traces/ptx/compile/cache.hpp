#pragma once

#include <functional>
#include <string>

namespace memwarp::ptx {

/// Returns what `produce` gave for `key` before, or calls it. The cache is MEMWARP_CACHE_DIR, or else
/// "memwarp" in the user's cache folder. A cache that is damaged or cannot be written only costs time.
std::string cached(const std::string& key, const std::function<std::string()>& produce);

}  // namespace memwarp::ptx
