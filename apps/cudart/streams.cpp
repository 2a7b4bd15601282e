#include <algorithm>
#include <utility>
#include "apps/cudart/runtime.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

constexpr int kGreatestPriority = -5;

bool is_default(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

}  // namespace

Stream& Runtime::stream(cudaStream_t handle) {
  require(context.streams.contains(handle), cudaErrorInvalidResourceHandle);
  return context.streams[handle];
}

cudaGraph_t& Runtime::capture_of(cudaStream_t handle) {
  thread_local cudaGraph_t of_thread = nullptr;
  cudaGraph_t& graph = is_default(handle) ? of_thread : stream(handle).capture;
  if (!context.captures.contains(graph)) graph = nullptr;
  return graph;
}

void Runtime::submit(cudaStream_t handle, cudaGraphNodeType type, Work work) {
  const cudaGraph_t capture = capture_of(handle);
  if (capture == nullptr) {
    if (type != cudaGraphNodeTypeEventRecord) occupy(handle);
    work(*this);
    return;
  }
  // The program's order is one that the streams allow.
  Graph& graph = context.graphs.at(capture);
  GraphNode node{new_handle<cudaGraphNode_t>(), type, std::move(work)};
  if (!graph.empty()) node.dependencies = {graph.back().handle};
  graph.push_back(std::move(node));
}

void Runtime::occupy(cudaStream_t handle) {
  stream(handle);
  const cudaStream_t other = context.busy_stream.value_or(handle);
  // The default stream waits for the others, unless they were created as non-blocking.
  const auto waits = [&](cudaStream_t one, cudaStream_t another) {
    return is_default(one) && (context.streams[another].flags & cudaStreamNonBlocking) == 0;
  };
  if (other != handle && context.streams.contains(other) && !waits(handle, other) && !waits(other, handle))
    run.warn("the work of different streams is timed one piece after another, with no overlap");
  context.busy_stream = handle;
}

#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return Runtime::call([&](Runtime& runtime) {
    require(flags <= cudaStreamNonBlocking);
    give(stream, new_handle<cudaStream_t>());
    runtime.context.streams[*stream] = {flags, std::clamp(priority, kGreatestPriority, 0)};
  });
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return Runtime::call([&](Runtime& runtime) {
    require(!is_default(stream) && runtime.context.streams.erase(stream) != 0,
            cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return Runtime::call([&](Runtime& runtime) { runtime.stream(stream); });
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return Runtime::call([&](Runtime& runtime) {
    require(runtime.capture_of(stream) == nullptr, cudaErrorStreamCaptureUnsupported);
  });
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* /*pointer*/, size_t /*bytes*/,
                                     unsigned /*flags*/) {
  return cudaStreamQuery(stream);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = kGreatestPriority;
  return Runtime::succeed();
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return Runtime::call([&](Runtime& runtime) { give(priority, runtime.stream(stream).priority); });
}
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return Runtime::call([&](Runtime& runtime) { give(flags, runtime.stream(stream).flags); });
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  const cudaError_t state = cudaStreamQuery(stream);
  return state == cudaSuccess ? Runtime::answer(id, std::max<uint64_t>(address_of(stream), 1)) : state;
}
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  const cudaError_t state = cudaStreamQuery(stream);
  return state == cudaSuccess ? cudaGetDevice(device) : state;
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  return Runtime::call([&](Runtime& runtime) {
    require(value != nullptr);
    runtime.stream(stream).attributes[attribute] = *value;
  });
}
cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   cudaStreamAttrValue* value) {
  return Runtime::call([&](Runtime& runtime) {
    give(value, runtime.stream(stream).attributes[attribute]);
    if (attribute == cudaLaunchAttributePriority) value->priority = runtime.stream(stream).priority;
  });
}
cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return Runtime::call(
      [&](Runtime& runtime) { runtime.stream(to).attributes = runtime.stream(from).attributes; });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned /*flags*/) {
  callback(stream, cudaStreamQuery(stream), data);
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  bool is_due = false;
  const cudaError_t state = Runtime::call([&](Runtime& runtime) {
    is_due = runtime.capture_of(stream) == nullptr;
    if (!is_due) runtime.submit(stream, cudaGraphNodeTypeHost, [=](Runtime&) { function(data); });
  });
  if (is_due) function(data);
  return state;
}

}  // extern "C"
#pragma GCC visibility pop
