// A node's work is what the same call would give a stream, so each is made by capturing that call.

#include "apps/cudart/graphs.hpp"
#include "apps/cudart/transfer.hpp"

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

using StreamCall = std::function<cudaError_t(cudaStream_t)>;

GraphNode captured(Runtime& runtime, const StreamCall& call) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  const cudaError_t state = call(stream);
  cudaStreamEndCapture(stream, &graph);
  cudaStreamDestroy(stream);
  const Graph nodes = std::move(runtime.context.graphs.extract(graph).mapped());
  require(state == cudaSuccess, state);
  return nodes.at(0);
}

StreamCall submitting(cudaGraphNodeType type, const std::function<Work(Runtime&)>& make) {
  return [=](cudaStream_t stream) {
    return Runtime::call([&](Runtime& runtime) { runtime.submit(stream, type, make(runtime)); });
  };
}

template <class Parameters>
StreamCall call_of(const Parameters* given) {
  return [given](cudaStream_t stream) {
    if (given == nullptr) return cudaErrorInvalidValue;
    if constexpr (std::is_same_v<Parameters, cudaKernelNodeParams>) {
      return cudaLaunchKernel(given->func, given->gridDim, given->blockDim, given->kernelParams,
                              given->sharedMemBytes, stream);
    } else if constexpr (std::is_same_v<Parameters, cudaMemcpy3DParms>) {
      return cudaMemcpy3DAsync(given, stream);
    } else if constexpr (std::is_same_v<Parameters, cudaHostNodeParams>) {
      return cudaLaunchHostFunc(stream, given->fn, given->userData);
    } else {
      return Runtime::call([&](Runtime& runtime) {
        require(given->elementSize == 1 || given->elementSize == 2 || given->elementSize == 4);
        const size_t row_bytes = given->width * given->elementSize;
        set_rows(runtime, {given->dst, given->height == 1 ? row_bytes : given->pitch}, given->value,
                 {row_bytes, given->height, 1}, stream, given->elementSize);
      });
    }
  };
}

cudaError_t add_node(cudaGraphNode_t* handle, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                     size_t count, const StreamCall& call) {
  return Runtime::call([&](Runtime& runtime) {
    GraphNode node = captured(runtime, call);
    Graph& all = graph_of(runtime, graph);
    require(dependencies != nullptr || count == 0);
    for (const cudaGraphNode_t earlier : std::span(dependencies, count))
      node.dependencies.push_back(node_in(all, earlier).handle);
    give(handle, node.handle);
    all.push_back(std::move(node));
  });
}

/// With no `executable`, the node is changed in its graph.
cudaError_t change_node(std::optional<cudaGraphExec_t> executable, cudaGraphNode_t handle,
                        const StreamCall& call) {
  return Runtime::call([&](Runtime& runtime) {
    GraphNode changed = captured(runtime, call);
    GraphNode& node =
        executable ? node_in(executable_of(runtime, *executable), handle) : node_of(runtime, handle);
    require(node.type == changed.type);
    node.work = std::move(changed.work);
  });
}

}  // namespace

#define MEMWARP_NODE_KIND(Kind, Parameters)                                                        \
  cudaError_t cudaGraphAdd##Kind##Node(cudaGraphNode_t* node, cudaGraph_t graph,                   \
                                       const cudaGraphNode_t* after, size_t count,                 \
                                       const Parameters* given) {                                  \
    return add_node(node, graph, after, count, call_of(given));                                    \
  }                                                                                                \
  cudaError_t cudaGraph##Kind##NodeSetParams(cudaGraphNode_t node, const Parameters* given) {      \
    return change_node({}, node, call_of(given));                                                  \
  }                                                                                                \
  cudaError_t cudaGraphExec##Kind##NodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, \
                                                 const Parameters* given) {                        \
    return change_node(executable, node, call_of(given));                                          \
  }

#pragma GCC visibility push(default)
extern "C" {

MEMWARP_NODE_KIND(Kernel, cudaKernelNodeParams)
MEMWARP_NODE_KIND(Memcpy, cudaMemcpy3DParms)
MEMWARP_NODE_KIND(Memset, cudaMemsetParams)
MEMWARP_NODE_KIND(Host, cudaHostNodeParams)

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t bytes,
                                     cudaMemcpyKind kind) {
  return add_node(node, graph, after, count,
                  [&](cudaStream_t stream) { return cudaMemcpyAsync(to, from, bytes, kind, stream); });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                        const cudaGraphNode_t* after, size_t count, cudaEvent_t event) {
  return add_node(node, graph, after, count, [&](cudaStream_t stream) {
    return cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal);
  });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return add_node(node, graph, after, count,
                  submitting(cudaGraphNodeTypeEmpty, [](Runtime&) { return work_of({}); }));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return add_node(node, graph, after, count, submitting(cudaGraphNodeTypeGraph, [&](Runtime& runtime) {
                    return work_of(in_running_order(graph_of(runtime, child)));
                  }));
}

}  // extern "C"
#pragma GCC visibility pop
