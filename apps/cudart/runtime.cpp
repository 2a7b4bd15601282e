#include "apps/cudart/runtime.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include <unistd.h>
#include "apps/cudart/stop.hpp"
#include "traces/ptx/compile/fat_binary.hpp"

namespace memwarp::cudart {
namespace {

[[noreturn]] void leave(const std::string& message) {
  std::fflush(nullptr);
  std::fputs(message.c_str(), stderr);
  std::_Exit(2);
}

/// An exception must not pass into the program, which did not ask for what failed.
template <class Action>
auto or_leave(Action action) {
  try {
    return action();
  } catch (const std::exception& error) {
    leave(fmt::format("memwarp: error: {}\n", error.what()));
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
    const char* request = std::getenv(ProgramRequest::kVariable);
    if (request == nullptr)
      leave(
          "This is Memwarp's stand-in for the CUDA runtime. Run the program with 'memwarp exec -- "
          "PROGRAM'\n");
    auto* made = or_leave([&] { return new Runtime(ProgramRequest::load(request)); });
    static const pid_t owner = getpid();
    on_exit(
        [](int, void*) {
          if (getpid() == owner)
            or_leave([] { instance().run.finish(instance().fault_text_, instance().fault != cudaSuccess); });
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
  or_leave([&] { Runtime::instance().run.finish(reason, false); });
  leave("");
}

cudaError_t Runtime::call(const std::function<void(Runtime&)>& action) {
  Runtime& runtime = instance();
  const std::scoped_lock lock(runtime.mutex_);
  try {
    require(runtime.fault == cudaSuccess, runtime.fault);
    action(runtime);
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    return last_error() = refusal.code;
  } catch (const ImpossibleLaunch& error) {
    runtime.run.warn(error.what());
    return last_error() = cudaErrorInvalidConfiguration;
  } catch (const KernelFault& error) {
    // As on a GPU, the launch itself succeeds and the next call fails.
    runtime.fault_text_ = error.what();
    runtime.fault = code_of(error.kind);
    return cudaSuccess;
  } catch (const std::exception& error) {
    stop_program(error.what());
  }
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
  image.source = {"program.ptx", std::move(found->text)};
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

const ptx::CompiledKernel& Runtime::compiled(Symbol& kernel) {
  const Image& image = load(*kernel.image);
  if (!kernel.kernel)
    kernel.kernel = ptx::assemble_kernel(image.module, image.source, image.source.text, kernel.name,
                                         run.config().architecture());
  return *kernel.kernel;
}

std::span<std::byte> Runtime::variable(const void* host) {
  const Symbol& named = symbol(host, cudaErrorInvalidSymbol);
  ptx::LoadedModule& module = *load(*named.image).loaded;
  const ptx::Variable* declared = module.find_variable(named.name);
  require(declared != nullptr, cudaErrorInvalidSymbol);
  const uint64_t address = module.address_of(*declared);
  if (declared->space == ptx::StateSpace::kConstant)
    return std::span(module.constants()).subspan(address, declared->bytes);
  return run.memory().nearest(address)->as<std::byte>();
}

void* Runtime::allocate(size_t bytes, cudaMemoryType type) {
  if (bytes == 0) return nullptr;
  const char* kind = type == cudaMemoryTypeHost      ? "pinned"
                     : type == cudaMemoryTypeManaged ? "managed"
                                                     : "buffer";
  try {
    const Buffer& buffer = run.memory().allocate(fmt::format("{}{}", kind, types_.size() + 1), bytes);
    types_[buffer.address] = type;
    return buffer.data;
  } catch (const InputError& error) {
    run.warn(error.what());
    throw Refusal{cudaErrorMemoryAllocation};
  }
}

void Runtime::release(void* pointer) {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  require(pointer == nullptr || (types_.contains(address) && run.memory().release(address)));
}

void Runtime::release_all() {
  for (const auto& [address, type] : types_) run.memory().release(address);
  windows.clear();
  was_reset = true;
  for (auto& [host, symbol] : symbols)
    symbol.carveout_percent = symbol.max_dynamic_shared_bytes = std::nullopt;
}

bool Runtime::is_constant(const void* pointer) {
  return std::ranges::any_of(images, [&](Image& image) {
    return image.loaded && reinterpret_cast<uint64_t>(pointer) -
                                   reinterpret_cast<uint64_t>(image.loaded->constants().data()) <
                               image.loaded->constants().size();
  });
}

cudaMemoryType Runtime::type_of(const void* pointer, size_t bytes) {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  if (const Buffer* buffer = run.memory().nearest(address);
      buffer != nullptr && address - buffer->address < buffer->bytes) {
    require(bytes <= buffer->address + buffer->bytes - address);
    return types_.contains(buffer->address) ? types_[buffer->address] : cudaMemoryTypeDevice;
  }
  if (is_constant(pointer)) return cudaMemoryTypeDevice;
  require(bytes == 0 || (pointer != nullptr && !run.memory().has_given_out(address)));
  return cudaMemoryTypeUnregistered;
}

}  // namespace memwarp::cudart

// The linker sends this library's own registrations of destructors here. Its static objects must outlive the
// program's, which may still launch kernels, and the writing of the results.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}
