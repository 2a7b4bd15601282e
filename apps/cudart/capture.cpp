#include <utility>
#include "apps/cudart/runtime.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return Runtime::call([&](Runtime& runtime) {
    require(stream != nullptr && stream != cudaStreamLegacy, cudaErrorStreamCaptureUnsupported);
    cudaGraph_t& graph = runtime.capture_of(stream);
    require(graph == nullptr, cudaErrorIllegalState);
    graph = new_handle<cudaGraph_t>();
    runtime.context.graphs[graph] = {};
    runtime.context.captures[graph] = stream;
  });
}
/// Of the functions for a default stream in each thread, this alone is not the same as its namesake.
cudaError_t cudaStreamBeginCapture_ptsz(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return cudaStreamBeginCapture(stream == nullptr ? cudaStreamPerThread : stream, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return Runtime::call([&](Runtime& runtime) {
    const cudaGraph_t captured = runtime.capture_of(stream);
    require(captured != nullptr, cudaErrorIllegalState);
    require(runtime.context.captures.at(captured) == (stream == nullptr ? cudaStreamPerThread : stream),
            cudaErrorStreamCaptureUnmatched);
    runtime.context.captures.erase(captured);
    give(graph, captured);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** nodes, const cudaGraphEdgeData** edges,
                                     size_t* count) {
  return Runtime::call([&](Runtime& runtime) {
    const cudaGraph_t captured = runtime.capture_of(stream);
    give(status, captured == nullptr ? cudaStreamCaptureStatusNone : cudaStreamCaptureStatusActive);
    if (captured == nullptr) return;
    const Graph& so_far = runtime.context.graphs.at(captured);
    if (id != nullptr) *id = address_of(captured);
    if (graph != nullptr) *graph = captured;
    if (nodes != nullptr) *nodes = so_far.empty() ? nullptr : &so_far.back().handle;
    if (edges != nullptr) *edges = nullptr;
    if (count != nullptr) *count = so_far.empty() ? 0 : 1;
  });
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode current = cudaStreamCaptureModeGlobal;
  return Runtime::call([&](Runtime&) {
    require(mode != nullptr);
    std::swap(*mode, current);
  });
}

}  // extern "C"
#pragma GCC visibility pop
