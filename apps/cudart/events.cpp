#include "apps/cudart/runtime.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

EventState& event_of(Runtime& runtime, cudaEvent_t handle) {
  require(runtime.context.events.contains(handle), cudaErrorInvalidResourceHandle);
  return runtime.context.events[handle];
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return Runtime::call([&](Runtime& runtime) {
    const bool has_timing = (flags & cudaEventDisableTiming) == 0;
    require(flags < 2 * cudaEventInterprocess && ((flags & cudaEventInterprocess) == 0 || !has_timing));
    give(event, new_handle<cudaEvent_t>());
    runtime.context.events[*event] = {has_timing};
  });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return Runtime::call([&](Runtime& runtime) {
    require(runtime.context.events.erase(event) != 0, cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return Runtime::call([&](Runtime& runtime) {
    const cudaGraph_t capture = event_of(runtime, event).capture = runtime.capture_of(stream);
    if (capture != nullptr && flags != cudaEventRecordExternal) return;
    runtime.submit(stream, cudaGraphNodeTypeEventRecord, [event](Runtime& later) {
      later.run.follow_host();
      event_of(later, event).time_us = later.run.clock_us();
    });
  });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return Runtime::call([&](Runtime& runtime) {
    cudaGraph_t& own = runtime.capture_of(stream);
    const cudaGraph_t joined = event_of(runtime, event).capture;
    if (own != nullptr || !runtime.context.captures.contains(joined)) return;
    own = joined;
    runtime.run.warn("a graph's branches are timed one after another, with no overlap");
  });
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return Runtime::call([&](Runtime& runtime) { event_of(runtime, event); });
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return cudaEventQuery(event); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return Runtime::call([&](Runtime& runtime) {
    const auto time_us = [&](cudaEvent_t handle) {
      const EventState& event = event_of(runtime, handle);
      require(event.has_timing && event.time_us, cudaErrorInvalidResourceHandle);
      return *event.time_us;
    };
    give(milliseconds, static_cast<float>((time_us(end) - time_us(start)) / 1000));
  });
}

}  // extern "C"
#pragma GCC visibility pop
