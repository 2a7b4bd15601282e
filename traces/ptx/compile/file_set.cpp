#include "traces/ptx/compile/file_set.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "common/error.hpp"
#include "common/inputs.hpp"
#include "traces/ptx/compile/cache.hpp"
#include "traces/ptx/compile/libraries.hpp"

namespace memwarp::ptx {
namespace {

constexpr uint64_t kMostBytesOfSmallFile = 1 << 24;

/// Whether the file last changed between `start` and now. Unlike its date, that cannot be set back.
bool changed_since(const fs::path& path, fs::file_time_type start) {
  using namespace std::chrono;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return true;
  const sys_time<nanoseconds> changed(seconds(status.st_ctim.tv_sec) + nanoseconds(status.st_ctim.tv_nsec));
  return changed > file_clock::to_sys(start) && changed <= system_clock::now();
}

/// Some file systems count in whole seconds, so a fresh file may change again and keep its stamp.
bool stamp_is_settled(const fs::path& path) {
  return !changed_since(path, fs::file_time_type::clock::now() - std::chrono::seconds(2));
}

std::string digest_in_pieces(const fs::path& path) {
  const FileHandle file = open_for_reading(path);
  std::string piece(1 << 20, '\0');
  std::string so_far;
  for (size_t count = piece.size(); count == piece.size();) {
    count = std::fread(piece.data(), 1, piece.size(), file.get());
    so_far = digest(so_far.append(digest({piece.data(), count})));
  }
  return so_far;
}

std::string size_and_date(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/// Whatever stands in quotes or angle brackets without a space.
void add_enclosed_words(std::string_view text, std::set<std::string>& words) {
  for (size_t at = 0; (at = text.find_first_of("\"<", at)) != std::string_view::npos; ++at) {
    const size_t end = text.find_first_of("\"<> \n", at + 1);
    if (end != std::string_view::npos && end > at + 1 && text[end] == (text[at] == '<' ? '>' : '"'))
      words.emplace(text.substr(at + 1, end - at - 1));
  }
}

}  // namespace

std::string file_digest(const fs::path& path) {
  const OwnFiles own;
  const fs::path readable = note_input(path);
  std::error_code ignored;
  if (fs::file_size(readable, ignored) <= kMostBytesOfSmallFile)
    return digest(read_file(readable, kMostBytesOfSmallFile));
  if (!stamp_is_settled(readable)) return digest_in_pieces(readable);
  return cached(fmt::format("contents {} {}", fs::absolute(readable).string(), file_stamp(readable)),
                [&] { return digest_in_pieces(readable); });
}

std::string file_version(const fs::path& path) try {
  static std::mutex mutex;
  static std::map<fs::path, std::pair<std::string, std::string>> stamps_and_digests;
  const OwnFiles own;
  const fs::path readable = note_input(path);
  std::string stamp = file_stamp(readable);
  std::error_code ignored;
  if (stamp.empty() || fs::file_size(readable, ignored) > kMostBytesOfSmallFile) return stamp;
  const std::scoped_lock lock(mutex);
  auto& known = stamps_and_digests[readable];
  if (known.first != stamp) known = {stamp_is_settled(readable) ? stamp : "", file_digest(readable)};
  return known.second;
} catch (const InputError&) {
  return {};
}

void FileSet::add_header(const std::string& path, fs::file_time_type start) {
  if (is_installed_header(path)) {
    library_files[path] = size_and_date(path);
    return;
  }
  const std::string version = file_version(path);
  files[path] = version.empty() || changed_since(path, start) ? std::string(kUnknownVersion) : version;
  folders.insert(fs::path(path).parent_path());
}

void FileSet::add_tested_names(const std::string& text) {
  const OwnFiles own;
  std::vector<std::string> texts{text};
  for (const auto& [path, version] : files) {
    std::error_code ignored;
    if (fs::file_size(path, ignored) <= kMostBytesOfSmallFile)
      texts.push_back(read_file(path, kMostBytesOfSmallFile));
  }
  const auto tests = [](const std::string& one) { return one.find("__has_include") != std::string::npos; };
  if (std::ranges::none_of(texts, tests)) return;
  for (const std::string& one : texts) add_enclosed_words(one, names);
}

std::set<std::string> FileSet::find_namesakes() const {
  // A header may have been named by any number of its last components. These are sorted by their first.
  std::map<std::string_view, std::set<std::string_view>> spellings;
  const auto add = [&](std::string_view name) { spellings[name.substr(0, name.find('/'))].insert(name); };
  for (const auto* group : {&files, &library_files}) {
    for (const auto& [path, version] : *group) {
      for (size_t slash = 0; (slash = path.find('/', slash)) != std::string::npos;) {
        const std::string_view name = std::string_view(path).substr(++slash);
        if (group == &files || !name.starts_with('.')) add(name);
      }
    }
  }
  std::ranges::for_each(names, add);

  std::set<std::string> found;
  const auto look = [&](const fs::path& folder, std::string_view entry) {
    const auto wanted = spellings.find(entry);
    if (wanted == spellings.end()) return;
    for (const std::string_view name : wanted->second) {
      std::error_code ignored;
      if (const fs::path path = folder / name; fs::is_regular_file(path, ignored)) found.insert(path);
    }
  };
  for (const std::string& folder : folders) {
    for (const char* entry : {"", ".", ".."}) look(folder, entry);
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
      look(folder, entry.path().filename().native());
  }
  return found;
}

std::optional<std::string> FileSet::first_change() const {
  for (const auto& [path, version] : files) {
    if (file_version(path) != version) return path;
  }
  for (const auto& [path, version] : library_files) {
    if (size_and_date(path) != version) return path;
  }
  if (folders.empty()) return std::nullopt;
  std::vector<std::string> changed;
  std::ranges::set_symmetric_difference(namesakes, find_namesakes(), std::back_inserter(changed));
  return changed.empty() ? std::nullopt : std::optional(changed.front());
}

// A record is a letter and a value, and ends in the one byte that no path holds.
std::string FileSet::to_text() const {
  std::string text;
  for (const auto& [letter, group] : {std::pair{'F', &files}, {'L', &library_files}}) {
    for (const auto& [path, version] : *group) text += fmt::format("{}{}:{}{}", letter, version, path, '\0');
  }
  for (const auto& [letter, group] : {std::pair{'D', &folders}, {'N', &names}, {'S', &namesakes}}) {
    for (const std::string& value : *group) text += fmt::format("{}{}{}", letter, value.c_str(), '\0');
  }
  return text + '\0';
}

FileSet FileSet::take_from(std::string_view& text) {
  FileSet set;
  while (!text.empty()) {
    const std::string_view record = text.substr(0, text.find('\0'));
    text.remove_prefix(std::min(record.size() + 1, text.size()));
    if (record.empty()) break;
    const char letter = record.front();
    const std::string_view value = record.substr(1);
    if (letter == 'F' || letter == 'L') {
      const size_t colon = value.find(':');
      (letter == 'F' ? set.files : set.library_files)
          .emplace(value.substr(colon + 1), value.substr(0, colon));
    } else {
      (letter == 'D' ? set.folders : letter == 'N' ? set.names : set.namesakes).emplace(value);
    }
  }
  return set;
}

}  // namespace memwarp::ptx
