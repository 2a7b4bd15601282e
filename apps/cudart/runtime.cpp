#include "apps/cudart/runtime.hpp"

#include <fmt/format.h>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>

#include <unistd.h>
#include "apps/cudart/heap.hpp"
#include "apps/cudart/signals.hpp"
#include "apps/cudart/stop.hpp"
#include "traces/ptx/compile/fat_binary.hpp"
#include "traces/ptx/compile/names.hpp"

namespace memwarp::cudart {
namespace {

[[noreturn]] void leave(const std::string& message) {
  std::fflush(nullptr);
  std::fputs(message.c_str(), stderr);
  std::_Exit(2);
}

const ProgramRequest& own_request() {
  static const ProgramRequest request = [] {
    const char* file = std::getenv(ProgramRequest::kVariable);
    if (file == nullptr)
      leave(
          "This is Memwarp's stand-in for the CUDA runtime. Run the program with 'memwarp exec -- "
          "PROGRAM'\n");
    try {
      return ProgramRequest::load(file);
    } catch (const std::exception& error) {
      leave(fmt::format("memwarp: error: {}\n", error.what()));
    }
  }();
  return request;
}

/// An exception must not pass into the program, which did not ask for what failed.
template <class Action>
auto or_stop(Action action) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    stop_program("this computer has too little memory for the run");
  } catch (const std::exception& error) {
    stop_program(error.what());
  }
}

cudaError_t code_of(KernelFault::Kind kind) {
  switch (kind) {
    case KernelFault::Kind::kAssertion:
      return cudaErrorAssert;
    case KernelFault::Kind::kMisaligned:
      return cudaErrorMisalignedAddress;
    case KernelFault::Kind::kOutOfBounds:
      return cudaErrorIllegalAddress;
    default:
      return cudaErrorLaunchFailure;
  }
}

}  // namespace

Runtime& Runtime::instance() {
  // It is never destroyed, for the program's own static objects may free their memory after everything else.
  static Runtime* const runtime = [] {
    auto* made = or_stop([] {
      end_with_exec(own_request().results);
      explain_touches_of_gpu_memory();
      return new Runtime(own_request());
    });
    static const pid_t owner = getpid();
    on_exit(
        [](int, void*) {
          if (getpid() != owner) return;
          const std::scoped_lock lock(instance().mutex_);
          or_stop([] { instance().run.finish(); });
        },
        nullptr);
    return made;
  }();
  return *runtime;
}

cudaError_t& Runtime::last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

void stop_program(const std::string& reason) {
  leave(JournalWriter::note_stop(own_request().results, reason)
            ? ""
            : fmt::format("memwarp: error: {}\n", reason));
}

cudaError_t Runtime::call(const std::function<void(Runtime&)>& action) {
  Runtime& runtime = instance();
  const std::scoped_lock lock(runtime.mutex_);
  return or_stop([&] { return runtime.attempt(action); });
}

cudaError_t Runtime::attempt(const std::function<void(Runtime&)>& action) {
  try {
    require(fault == cudaSuccess, fault);
    action(*this);
  } catch (const Refusal& refusal) {
    return last_error() = refusal.code;
  } catch (const KernelFault& error) {
    // As on a GPU, the launch itself succeeds and the next call fails.
    fault = code_of(error.kind);
    run.note_fault(error.what());
  }
  return cudaSuccess;
}

Image& Runtime::load(Image& image) {
  if (image.loaded) return image;
  const uint64_t bytes = ptx::fat_binary_bytes(std::span<const std::byte, 16>(image.fat_binary, 16));
  std::optional<ptx::EmbeddedPtx> found =
      ptx::extract_ptx({image.fat_binary, bytes}, run.config().architecture());
  if (!found)
    throw InputError(
        "the program holds machine code and no PTX. Build it with -arch=compute_{0}, or add -gencode "
        "arch=compute_{0},code=compute_{0}, and without -rdc",
        run.config().architecture());
  image.architecture = found->architecture;
  image.source = {"program.ptx", with_allocator(std::move(found->text))};
  image.module = std::make_shared<ptx::Module>(ptx::parse_module(image.source.text, image.source.name));
  if (image.module->locations.empty())
    run.warn("the program was built without -lineinfo, so its lines are those of its PTX");
  image.loaded.emplace(image.module, run.memory());
  return image;
}

Symbol& Runtime::symbol(const void* host, cudaError_t if_unknown) {
  require(symbols.contains(host), if_unknown);
  return symbols.at(host);
}

const ptx::CompiledKernel& Runtime::compiled(const void* function) {
  Symbol& kernel = symbol(function, cudaErrorInvalidDeviceFunction);
  const Image& image = load(*kernel.image);
  if (!kernel.kernel)
    kernel.kernel = ptx::assemble_kernel(image.module, image.source, image.source.text, kernel.name,
                                         run.config().architecture());
  return *kernel.kernel;
}

const Buffer& Runtime::variable(const void* host) {
  Symbol& named = symbol(host, cudaErrorInvalidSymbol);
  if (!named.address) {
    ptx::LoadedModule& module = *load(*named.image).loaded;
    const ptx::Variable* declared = module.find_variable(named.name);
    require(declared != nullptr, cudaErrorInvalidSymbol);
    named.address = module.address_of(*declared);
    // Constants lie in global memory too, where a pointer from the host finds them.
    if (declared->space == ptx::StateSpace::kConstant) {
      const auto bytes = std::span(module.constants()).subspan(*named.address, declared->bytes);
      named.address = run.memory().borrow(ptx::source_name(named.name), bytes, MemoryKind::kDevice).address;
    }
  }
  return *run.memory().nearest(*named.address);
}

void Runtime::reset() {
  for (const auto& [address, how] : std::map(allocations)) {
    if (how.origin != Allocation::Origin::kPool) erase_allocation(address);
  }
  if (context.heap) run.memory().release(*context.heap);
  context = {};
  current_pool = default_pool;
  for (Image& image : images) {
    if (image.loaded) image.loaded->reset_variables();
  }
}

}  // namespace memwarp::cudart

// The linker sends this library's own registrations of destructors here. Its static objects must outlive the
// program's, which may still launch kernels, and the writing of the results.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}
