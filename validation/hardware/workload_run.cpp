#include "validation/hardware/workload_run.hpp"

namespace memwarp {
namespace {

constexpr int kColdPasses = 9;
constexpr size_t kWarmPasses = 25;
/// The driver makes the host wait once about twice as many are queued.
constexpr size_t kMostQueuedLaunches = 500;

/// What a buffer was shifted by.
uint64_t offset_of(const Buffer& buffer) { return buffer.address % DeviceMemory::kPageBytes; }

}  // namespace

DeviceWorkload::DeviceWorkload(Device& device, const ResolvedWorkload& workload, bool with_checks)
    : device_(&device),
      host_(device.memory_bytes),
      workload_(workload.build(
          {host_,
           {device.sm_count, device.shared_bytes_per_sm, device.reserved_shared_bytes, device.architecture},
           with_checks})) {
  for (const Buffer& buffer : host_.buffers()) {
    const uint64_t bytes = offset_of(buffer) + buffer.bytes;
    buffers_.push_back(buffer.compressible ? device.allocate_compressible(bytes) : device.allocate(bytes));
    device.upload(buffers_.back().address + offset_of(buffer), buffer.as<std::byte>());
  }
  for (ptx::Argument& constant : workload_.constants) relocate(constant);
  for (LaunchSpec& spec : workload_.launches) {
    const ptx::CompiledKernel kernel = ptx::compile_kernel(spec.source, spec.kernel, device.architecture);
    // The driver takes the arguments on trust.
    ptx::pack_arguments(kernel, spec.request.arguments);
    device.configure(kernels_.emplace_back(device.load(kernel)), spec.request);
    for (ptx::Argument& argument : spec.request.arguments) relocate(argument);
    for (const ptx::Argument& constant : workload_.constants) {
      if (!ptx::has_constant(*kernel.module, constant.name)) continue;
      device.set_variable(kernels_.back(),
                          ptx::find_constant(*kernel.module, constant.name, constant.bytes.size()).name,
                          constant.bytes);
    }
    PersistingWindow& window = spec.request.persisting;
    if (window.bytes != 0) window = {relocate(window.address), device.set_l2_aside(window.bytes)};
  }
}

void DeviceWorkload::relocate(ptx::Argument& argument) const {
  for (const size_t offset : argument.is_pointer ? std::vector<size_t>{0} : argument.inner_pointers) {
    uint64_t address = 0;
    std::memcpy(&address, &argument.bytes[offset], sizeof address);
    address = relocate(address);
    std::memcpy(&argument.bytes[offset], &address, sizeof address);
  }
}

uint64_t DeviceWorkload::relocate(uint64_t address) const {
  for (size_t index = 0; index < buffers_.size(); ++index) {
    const Buffer& buffer = host_.buffers()[index];
    if (address - buffer.address <= buffer.bytes)
      return buffers_[index].address + offset_of(buffer) + (address - buffer.address);
  }
  return address;
}

std::map<std::string, bool> DeviceWorkload::compression_granted() const {
  std::map<std::string, bool> granted;
  for (size_t index = 0; index < buffers_.size(); ++index) {
    if (host_.buffers()[index].compressible)
      granted[host_.buffers()[index].name] = buffers_[index].is_compressed;
  }
  return granted;
}

void DeviceWorkload::queue(size_t launch) {
  device_->launch(kernels_[launch], workload_.launches[launch].request);
}

std::optional<std::string> DeviceWorkload::run_and_check() {
  for (size_t launch = 0; launch < kernels_.size(); ++launch) queue(launch);
  for (const Buffer& buffer : host_.buffers())
    device_->download(buffer.as<std::byte>(), relocate(buffer.address));
  return workload_.first_fault();
}

double DeviceWorkload::cold_time_us(Stopwatch& stopwatch) {
  std::vector<double> times(kColdPasses);
  for (double& time : times) {
    for (size_t launch = 0; launch < kernels_.size(); ++launch)
      time += stopwatch.cold_time_ns([&] { queue(launch); }) / 1000;
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double DeviceWorkload::warm_time_us(Stopwatch& stopwatch) {
  const size_t count = std::clamp<size_t>(kMostQueuedLaunches / kernels_.size(), 1, kWarmPasses);
  const auto passes = [&] {
    for (size_t index = 0; index < count * kernels_.size(); ++index) queue(index % kernels_.size());
  };
  passes();
  return stopwatch.time_ns(passes) / 1000 / static_cast<double>(count);
}

std::string builtin_gpu_for(const Device& device) {
  // Names such as "NVIDIA GeForce RTX 4090" and "NVIDIA A100-SXM4-80GB". The PCIe cards are other products.
  std::string name = lower_case(device.name);
  std::ranges::replace(name, '-', ' ');
  const std::vector<std::string> words = split(name, ' ');
  const auto has = [&](const std::string& word) { return std::ranges::count(words, word) != 0; };
  for (const std::string other : {"pcie", "nvl", "ti", "laptop", "40gb"}) {
    if (has(other)) return "";
  }
  for (const std::string builtin : {"l40", "a40", "a100", "h100", "h200", "gh200", "4090", "3090"}) {
    if (has(builtin)) return std::isdigit(builtin.front()) != 0 ? "rtx" + builtin : builtin;
  }
  return "";
}

}  // namespace memwarp
