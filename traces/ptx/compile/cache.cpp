#include "traces/ptx/compile/cache.hpp"

#include <xxhash.h>

#include <condition_variable>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "common/error.hpp"
#include "common/inputs.hpp"
#include "common/process.hpp"

namespace memwarp::ptx {
namespace {

constexpr uint64_t kMaxEntryBytes = 1 << 28;
constexpr size_t kDigestChars = 32;

/// An entry is its value's digest followed by the value.
std::optional<std::string> read_entry(const fs::path& path) {
  try {
    const OwnFiles own;
    const std::string entry = read_file(path, kMaxEntryBytes);
    if (entry.size() < kDigestChars) return std::nullopt;
    std::string value = entry.substr(kDigestChars);
    return entry.starts_with(digest(value)) ? std::optional(std::move(value)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// The entries that could not be written, and the names of those that some thread is at.
struct CacheInMemory {
  std::mutex mutex;
  std::condition_variable released;
  std::set<std::string> claimed;
  std::map<std::string, std::string> entries;
  size_t bytes = 0;
};

/// One thread at a time has an entry, so that the others wait for its value and do not make it too.
class EntryClaim {
 public:
  explicit EntryClaim(std::string name) : name_(std::move(name)) {
    std::unique_lock lock(memory().mutex);
    memory().released.wait(lock, [&] { return memory().claimed.insert(name_).second; });
  }
  EntryClaim(const EntryClaim&) = delete;
  EntryClaim& operator=(const EntryClaim&) = delete;
  ~EntryClaim() {
    const std::scoped_lock lock(memory().mutex);
    memory().claimed.erase(name_);
    memory().released.notify_all();
  }

  std::optional<std::string> find() const {
    std::unique_lock lock(memory().mutex);
    if (const auto found = memory().entries.find(name_); found != memory().entries.end())
      return found->second;
    lock.unlock();
    return cache_folder().empty() ? std::nullopt : read_entry(cache_folder() / name_);
  }

  void keep(const std::string& value) const {
    const bool is_written = write_to_cache(cache_folder() / name_, digest(value) + value);
    const std::scoped_lock lock(memory().mutex);
    memory().entries.erase(name_);
    if (is_written) return;
    if (memory().bytes > kMaxEntryBytes) {
      memory().entries.clear();
      memory().bytes = 0;
    }
    memory().bytes += value.size();
    memory().entries[name_] = value;
  }

 private:
  /// Never destroyed: a program under `exec` may launch a kernel as it exits.
  static CacheInMemory& memory() {
    static auto* const one = new CacheInMemory;
    return *one;
  }

  std::string name_;
};

}  // namespace

std::string digest(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

fs::path cache_folder() {
  if (const char* folder = std::getenv("MEMWARP_CACHE_DIR")) return folder;
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "memwarp"}, {"HOME", ".cache/memwarp"}}) {
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder != '\0')
      return fs::path(folder) / below;
  }
  return {};
}

std::string cached(const std::string& key, const std::function<std::string()>& produce,
                   const std::function<bool(const std::string&)>& is_current) {
  const EntryClaim entry(digest(key));
  if (auto value = entry.find(); value && (!is_current || is_current(*value))) return std::move(*value);
  std::string value = produce();
  entry.keep(value);
  return value;
}

bool write_to_cache(const fs::path& path, std::string_view contents) {
  const auto give_up = [](const std::string& cause) {
    warn_once(cause +
              ", so every command compiles its kernels anew, and an interrupted sweep cannot resume. Set "
              "MEMWARP_CACHE_DIR to a folder that can be written");
    return false;
  };
  if (cache_folder().empty()) return give_up("there is no cache folder");
  try {
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    write_file(path, contents);
    return true;
  } catch (const InputError&) {
    return give_up(fmt::format("the cache folder {} cannot be written", cache_folder().string()));
  }
}

}  // namespace memwarp::ptx
