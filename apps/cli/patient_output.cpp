#include "apps/cli/patient_output.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>

namespace memwarp {
namespace {

/// Returns whether the reader is still there.
bool pass_on(int to, const char* text, ssize_t bytes) {
  while (bytes > 0) {
    pollfd room{to, POLLOUT, 0};
    poll(&room, 1, -1);
    const ssize_t written = write(to, text, bytes);
    if (written < 0 && errno != EAGAIN) return false;
    text += std::max<ssize_t>(written, 0);
    bytes -= std::max<ssize_t>(written, 0);
  }
  return true;
}

void relay(int from, int to) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  std::array<char, 1 << 16> piece{};
  bool is_open = true;
  for (ssize_t bytes = 0; (bytes = read(from, piece.data(), piece.size())) > 0;)
    is_open = is_open && pass_on(to, piece.data(), bytes);
  close(from);
}

}  // namespace

PatientOutput::PatientOutput() {
  struct stat output{};
  struct stat errors{};
  std::array<int, 2> ends{};
  if (fstat(STDOUT_FILENO, &output) != 0 || !S_ISFIFO(output.st_mode) || pipe2(ends.data(), O_CLOEXEC) != 0)
    return;
  takes_errors_ =
      fstat(STDERR_FILENO, &errors) == 0 && errors.st_dev == output.st_dev && errors.st_ino == output.st_ino;
  original_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  relay_ = std::thread(relay, ends[0], original_);
  dup2(ends[1], STDOUT_FILENO);
  if (takes_errors_) dup2(ends[1], STDERR_FILENO);
  close(ends[1]);
}

PatientOutput::~PatientOutput() {
  if (!relay_.joinable()) return;
  std::fflush(stdout);
  dup2(original_, STDOUT_FILENO);
  if (takes_errors_) dup2(original_, STDERR_FILENO);
  relay_.join();
  close(original_);
}

}  // namespace memwarp
