#include "validation/hardware/probe_runs.hpp"

#include "validation/probes/probe_kernels.hpp"

namespace memwarp {
namespace {

using ptx::Argument;

constexpr int kRepeats = 5;

class ProbeRunner {
 public:
  ProbeRunner(Device& device, Stopwatch& stopwatch, std::string gpu)
      : device_(&device),
        stopwatch_(&stopwatch),
        gpu_(std::move(gpu)),
        elements_(
            static_cast<uint32_t>(std::min<uint64_t>(1 << 28, device.memory_bytes / 4 / sizeof(double)))),
        a_(device.allocate(elements_ * sizeof(double))),
        b_(device.allocate(elements_ * sizeof(double))) {}

  ProbeTables run() {
    measure_streams();
    measure_clock();
    measure_latencies();
    measure_l2_streams();
    measure_launches();
    return std::move(tables_);
  }

 private:
  const Device::Kernel& kernel(const std::string& name) {
    if (!kernels_.contains(name))
      kernels_[name] = device_->load(ptx::compile_kernel(probe_source(), name, device_->architecture));
    return kernels_[name];
  }

  /// The shortest of several times: whatever disturbs a run only makes it longer.
  double best_ns(const std::function<void()>& work) {
    double best = stopwatch_->time_ns(work);
    for (int repeat = 1; repeat < kRepeats; ++repeat) best = std::min(best, stopwatch_->time_ns(work));
    return best;
  }

  double launch_ns(const std::string& name, const ptx::LaunchRequest& request) {
    const Device::Kernel& loaded = kernel(name);
    device_->configure(loaded, request);
    return best_ns([&] { device_->launch(loaded, request); });
  }

  void add(const std::string& table, ProbeInputs inputs, double value) {
    tables_.rows.push_back(
        {&*std::ranges::find(all_probes(), table, &Probe::name), gpu_, std::move(inputs), {value}});
  }

  /// A thread for each of elements_, with just enough shared memory to hold an SM to `blocks` blocks.
  ptx::LaunchRequest held(const std::string& name, uint32_t threads, int blocks, int carveout_percent) {
    ptx::LaunchRequest request{{ceil_div(elements_, threads)},
                               {threads},
                               {Argument::pointer("out", a_.address), Argument::pointer("in", b_.address),
                                Argument::value("threads", elements_)},
                               0,
                               carveout_percent};
    while (device_->resident_blocks(kernel(name), request) > blocks)
      request.dynamic_shared_bytes += kSharedStepBytes;
    return request;
  }

  uint32_t largest_block() const { return std::min(device_->max_threads_per_sm / 2, 1024); }

  void measure_clock() {
    constexpr uint64_t kCycles = 100'000'000;
    tables_.sm_clock_mhz = 1000 * static_cast<double>(kCycles) /
                           launch_ns("spin", {{1}, {1}, {Argument::value("cycles", kCycles)}});
  }

  void measure_latencies() {
    const double largest_kib = std::min(6.0 * static_cast<double>(device_->l2_bytes), 8.0 * elements_) / 1024;
    for (uint32_t kib = 4; kib <= largest_kib; kib += kib / 4) {
      std::vector<uint64_t> words(size_t{kib} * 1024 / sizeof(uint64_t));
      link_lines(words, b_.address);
      device_->upload(b_.address, std::as_bytes(std::span(words)));
      const auto time_ns = [&](uint32_t loads) {
        return launch_ns("chase", {{1},
                                   {1},
                                   {Argument::pointer("start", b_.address),
                                    Argument::pointer("end", a_.address), Argument::value("loads", loads)},
                                   0,
                                   0});
      };
      constexpr uint32_t kTimedLoads = 1 << 17;
      const auto lap = round_up<uint32_t>(kib * 1024 / kChaseLineBytes, 32);
      add("latency", {"", {{"buffer_kib", kib}}},
          (time_ns(lap + kTimedLoads) - time_ns(lap)) / kTimedLoads * tables_.sm_clock_mhz / 1000);
    }
    b_ = device_->allocate(elements_ * sizeof(double));
  }

  void measure_streams() {
    for (const std::string name : {"write", "read", "scale"}) {
      for (uint32_t threads = 32; threads <= largest_block(); threads += threads < 256 ? 32 : 64) {
        const int blocks = threads == 32 ? 1 : 2;
        const double ns =
            launch_ns("stream_" + name, held("stream_" + name, threads, blocks, kStreamCarveoutPercent));
        add("stream", {name, {{"block_threads", threads}, {"blocks_per_sm", blocks}}},
            (name == "scale" ? 16.0 : 8.0) * elements_ / ns);
      }
    }
  }

  void measure_l2_streams() {
    for (const std::string name : {"read", "write"}) {
      for (const uint32_t threads : {256U, largest_block()}) {
        for (uint32_t kib = 256; kib <= std::min<uint64_t>(3 * device_->l2_bytes / 1024, elements_ / 256);
             kib += kib / 2) {
          ptx::LaunchRequest request = held("wrapped_" + name, threads, 2, kL2StreamCarveoutPercent);
          // In doubles, and a warp and one longer, as in predict_l2_stream().
          const uint32_t length = kib * 128 + kWarpSize + 1;
          request.arguments.insert(
              request.arguments.end(),
              {Argument::value("length", length), Argument::value("inverse", UINT32_MAX / length)});
          add("l2-stream", {name, {{"block_threads", threads}, {"blocks_per_sm", 2}, {"array_kib", kib}}},
              8.0 * elements_ / launch_ns("wrapped_" + name, request));
        }
      }
    }
  }

  void measure_launches() {
    constexpr int kLaunches = 200;
    const Device::Kernel& scale = kernel("stream_scale");
    for (const uint32_t threads : {32, 128, 256, 1024}) {
      for (uint32_t elements = 4096; elements <= elements_ / 16; elements *= 2) {
        ptx::LaunchRequest request{{elements / threads},
                                   {threads},
                                   {Argument::pointer("out", a_.address), Argument::pointer("in", b_.address),
                                    Argument::value("elements", elements)}};
        device_->configure(scale, request);
        const double ns = best_ns([&] {
          for (int launch = 0; launch < kLaunches;
               ++launch, std::swap(request.arguments[0], request.arguments[1]))
            device_->launch(scale, request);
        });
        add("launch", {"", {{"elements", elements}, {"block_threads", threads}}},
            16.0 * elements * kLaunches / ns);
      }
    }
  }

  Device* device_;
  Stopwatch* stopwatch_;
  std::string gpu_;
  uint32_t elements_;
  Device::Memory a_;
  Device::Memory b_;
  std::map<std::string, Device::Kernel> kernels_;
  ProbeTables tables_;
};

}  // namespace

ProbeTables measure_probes(Device& device, Stopwatch& stopwatch, const std::string& gpu) {
  return ProbeRunner(device, stopwatch, gpu).run();
}

}  // namespace memwarp
