#include "apps/cli/program.hpp"

#include <filesystem>
#include <new>

#include "apps/cli/command_line.hpp"
#include "apps/cli/terminal.hpp"
#include "common/error.hpp"
#include "common/inputs.hpp"
#include "common/leftovers.hpp"

namespace memwarp {

int run_memwarp(int argc, char** argv) {
  const auto fail = [](ExitStatus status, std::string_view severity, const char* text) {
    print_message(severity, text);
    return status;
  };
  try {
    clean_up_on_signals();
    track_inputs();
    protect_input("/proc/self/exe");
    return run_command({argv + 1, argv + argc}).show();
  } catch (const InputError& error) {
    return fail(kBadInput, "error", error.what());
  } catch (const KernelFault& error) {
    return fail(kKernelFaulted, "kernel fault", error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(kBadInput, "error", error.what());
  } catch (const std::bad_alloc&) {
    return fail(kBadInput, "error", "this computer has too little memory for the run");
  } catch (const std::exception& error) {
    return fail(kInternalError, "internal error", error.what());
  }
}

}  // namespace memwarp
