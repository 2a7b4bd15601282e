#include "apps/cli/installation.hpp"

#include <fmt/format.h>

#include "common/error.hpp"

namespace memwarp {

fs::path installation() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

Answer course_command(const fs::path& folder) {
  const fs::path course = installation() / "share/memwarp/course";
  if (!fs::is_directory(course))
    throw InputError("{} is missing: this Memwarp was built without its Python module", course.string());
  size_t kept = 0;
  fs::create_directories(folder);
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(course, fs::directory_options::follow_directory_symlink)) {
    const fs::path target = folder / entry.path().lexically_relative(course);
    if (entry.is_directory()) {
      fs::create_directories(target);
    } else if (fs::exists(target)) {
      ++kept;
    } else {
      write_file(target, read_file(entry.path(), entry.file_size()));
    }
  }
  std::string text =
      fmt::format("The notebooks and the examples are in {}. Start with 1-levels.ipynb.\n{}", folder.string(),
                  kept == 0 ? "" : fmt::format("{} files were there already, and are as they were.\n", kept));
  return {.text = [text = std::move(text)] { return std::string(text); }};
}

}  // namespace memwarp
