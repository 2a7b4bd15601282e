#include "apps/cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "apps/report/table.hpp"
#include "common/error.hpp"
#include "common/files.hpp"

namespace memwarp {

using namespace std::chrono_literals;

void write_output(const std::string& destination, std::string_view text) {
  if (destination != "-") return write_file(destination, text);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output: {}", std::strerror(errno));
  }
}

void check_destinations(const std::vector<std::string>& destinations,
                        const std::vector<std::string>& inputs) {
  const auto identity = [](const std::string& name) {
    return name == "-" ? fs::path(name) : fs::weakly_canonical(fs::absolute(name));
  };
  std::set<fs::path> taken;
  for (const std::string& input : inputs) {
    if (!input.empty()) taken.insert(identity(input));
  }
  for (const std::string& destination : destinations) {
    if (destination.empty() || destination == "/dev/null") continue;
    if (destination != "-") require_writable(destination);
    if (!taken.insert(identity(destination)).second) {
      throw InputError("'{}' is named twice: each output needs a place of its own, apart from the input",
                       destination);
    }
  }
}

void print_message(std::string_view severity, const std::string& text) {
  std::fputs(fmt::format("memwarp: {}: {}\n", severity, printable(text)).c_str(), stderr);
}

ProgressBar::ProgressBar()
    : enabled_(isatty(STDERR_FILENO) != 0), next_draw_(std::chrono::steady_clock::now() + 500ms) {}

ProgressBar::~ProgressBar() {
  if (shown_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::update(double share) {
  constexpr int kWidth = 40;
  if (!enabled_ || std::chrono::steady_clock::now() < next_draw_) return;
  next_draw_ = std::chrono::steady_clock::now() + 100ms;
  shown_ = true;
  const std::string done(static_cast<size_t>(std::clamp(share, 0.0, 1.0) * kWidth), '#');
  std::fputs(fmt::format("\rsimulating [{:<{}}] {:3.0f}%", done, kWidth, 100 * share).c_str(), stderr);
}

}  // namespace memwarp
