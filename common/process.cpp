#include "common/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <mutex>

#include <algorithm>
#include "common/error.hpp"
#include "common/files.hpp"
#include "common/inputs.hpp"
#include "common/leftovers.hpp"
#include "common/text.hpp"

namespace memwarp {

namespace {

/// As exec() takes them. It writes to none.
std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  forget_child(child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

std::vector<std::string> environment_with(const std::vector<std::string>& variables) {
  std::vector<std::string> environment = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view own = *entry;
    const auto replaces = [&](const std::string& variable) {
      return own.starts_with(variable.substr(0, variable.find('=') + 1));
    };
    if (std::ranges::none_of(variables, replaces)) environment.emplace_back(own);
  }
  return environment;
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(descriptor, buffer.data(), buffer.size())) != 0;) {
    if (count > 0) text.append(buffer.data(), count);
    if (count < 0 && errno != EINTR) break;
  }
  return text;
}

struct GivenWarnings {
  static constexpr const char* kVariable = "MEMWARP_GIVEN_WARNINGS";

  std::mutex mutex;
  std::string text = std::getenv(kVariable) != nullptr ? std::getenv(kVariable) : "";
};

GivenWarnings& given_warnings() {
  static auto* const given = new GivenWarnings;
  return *given;
}

}  // namespace

void warn_once(const std::string& text) {
  GivenWarnings& given = given_warnings();
  const std::scoped_lock lock(given.mutex);
  if (given.text.find(text) != std::string::npos) return;
  given.text += text;
  std::fputs(fmt::format("memwarp: warning: {}\n", text).c_str(), stderr);
}

int run_attached(const std::vector<std::string>& arguments, const std::vector<std::string>& variables,
                 bool output_to_errors) {
  for (const std::string& argument : arguments) protect_input(argument);
  const TemporaryFolder scratch;
  std::vector<std::string> added = variables;
  added.push_back(fmt::format("{}={}", kParentScratchVariable, scratch.path().string()));
  added.push_back(fmt::format("{}={}", GivenWarnings::kVariable, given_warnings().text));
  const std::vector<std::string> environment = environment_with(added);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output_to_errors || standard_output_is_taken())
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int error = spawn_child(child, actions, c_strings(arguments).data(), c_strings(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw InputError("cannot run {}: {}", arguments[0], std::strerror(error));
  return wait_for(child);
}

ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::vector<std::string>& variables) {
  const std::vector<std::string> environment = environment_with(variables);

  std::array<int, 2> pipe_ends{};
  if (pipe2(pipe_ends.data(), O_CLOEXEC) != 0)
    throw InputError("cannot run {}: {}", arguments[0], std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDERR_FILENO);
  pid_t child = 0;
  const int error = spawn_child(child, actions, c_strings(arguments).data(), c_strings(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(pipe_ends[1]);

  ProcessResult result;
  if (error == 0) {
    result.output = read_to_end(pipe_ends[0]);
    result.succeeded = wait_for(child) == 0;
  }
  close(pipe_ends[0]);
  if (error != 0) throw InputError("cannot run {}: {}", arguments[0], std::strerror(error));
  return result;
}

std::vector<std::string> program_folders() {
  const char* path = std::getenv("PATH");
  std::vector<std::string> folders = split(path != nullptr ? path : "", ':');
  std::erase(folders, "");
  return folders;
}

std::string find_in_folders(const std::string& name, const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    const fs::path file = fs::path(folder) / name;
    std::error_code ignored;
    if (fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0) return file;
  }
  return {};
}

std::string find_python() {
  const char* chosen = std::getenv("MEMWARP_PYTHON");
  const std::string name = chosen == nullptr || *chosen == '\0' ? "python3" : chosen;
  return name.find('/') == std::string::npos ? find_in_folders(name, program_folders()) : name;
}

}  // namespace memwarp
