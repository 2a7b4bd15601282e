#include "apps/cudart/graphs.hpp"

#include <algorithm>
#include <set>

using namespace memwarp;
using namespace memwarp::cudart;

namespace {

/// A graph's nodes get their handles in rising order.
GraphNode* find_node(Graph& graph, cudaGraphNode_t handle) {
  const auto found = std::ranges::lower_bound(graph, handle, {}, &GraphNode::handle);
  return found != graph.end() && found->handle == handle ? &*found : nullptr;
}

bool has_branches(const Graph& ordered) {
  return std::ranges::adjacent_find(ordered, [](const GraphNode& one, const GraphNode& next) {
           return std::ranges::count(next.dependencies, one.handle) == 0;
         }) != ordered.end();
}

}  // namespace

namespace memwarp::cudart {

Graph& graph_of(Runtime& runtime, cudaGraph_t handle) {
  require(runtime.context.graphs.contains(handle));
  return runtime.context.graphs[handle];
}

Graph& executable_of(Runtime& runtime, cudaGraphExec_t handle) {
  require(runtime.context.executables.contains(handle));
  return runtime.context.executables[handle];
}

GraphNode& node_in(Graph& graph, cudaGraphNode_t handle) {
  GraphNode* node = find_node(graph, handle);
  require(node != nullptr);
  return *node;
}

GraphNode& node_of(Runtime& runtime, cudaGraphNode_t handle) {
  for (auto& [name, graph] : runtime.context.graphs) {
    if (GraphNode* node = find_node(graph, handle)) return *node;
  }
  throw Refusal{cudaErrorInvalidValue};
}

Graph in_running_order(const Graph& graph) {
  std::multimap<cudaGraphNode_t, size_t> dependents;
  std::vector<size_t> waits_for(graph.size());
  std::set<size_t> ready;
  for (size_t index = 0; index < graph.size(); ++index) {
    for (const cudaGraphNode_t earlier : graph[index].dependencies) dependents.emplace(earlier, index);
    waits_for[index] = graph[index].dependencies.size();
    if (waits_for[index] == 0) ready.insert(index);
  }
  Graph ordered;
  while (!ready.empty()) {
    ordered.push_back(graph[ready.extract(ready.begin()).value()]);
    for (auto [later, end] = dependents.equal_range(ordered.back().handle); later != end; ++later) {
      if (--waits_for[later->second] == 0) ready.insert(later->second);
    }
  }
  require(ordered.size() == graph.size());
  return ordered;
}

Work work_of(Graph ordered) {
  return [ordered = std::move(ordered)](Runtime& runtime) {
    if (has_branches(ordered))
      runtime.run.warn("a graph's branches are timed one after another, with no overlap");
    for (const GraphNode& node : ordered) node.work(runtime);
  };
}

}  // namespace memwarp::cudart

#pragma GCC visibility push(default)
extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return Runtime::call([&](Runtime& runtime) {
    give(graph, new_handle<cudaGraph_t>());
    runtime.context.graphs[*graph] = {};
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
  return Runtime::call([&](Runtime& runtime) {
    Graph copy = graph_of(runtime, original);
    std::map<cudaGraphNode_t, cudaGraphNode_t> handles;
    for (GraphNode& node : copy) node.handle = handles[node.handle] = new_handle<cudaGraphNode_t>();
    for (GraphNode& node : copy) {
      for (cudaGraphNode_t& earlier : node.dependencies) earlier = handles[earlier];
    }
    give(clone, new_handle<cudaGraph_t>());
    runtime.context.graphs[*clone] = std::move(copy);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return Runtime::call([&](Runtime& runtime) {
    require(!runtime.context.captures.contains(graph), cudaErrorIllegalState);
    require(runtime.context.graphs.erase(graph) != 0);
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return Runtime::call([&](Runtime& runtime) {
    const Graph& all = graph_of(runtime, graph);
    require(count != nullptr);
    for (size_t index = 0; nodes != nullptr && index < *count; ++index)
      nodes[index] = index < all.size() ? all[index].handle : nullptr;
    *count = nodes == nullptr ? all.size() : std::min(*count, all.size());
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return Runtime::call([&](Runtime& runtime) { give(type, node_of(runtime, node).type); });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* /*edges*/,
                                     size_t count) {
  return Runtime::call([&](Runtime& runtime) {
    Graph& all = graph_of(runtime, graph);
    for (size_t index = 0; index < count; ++index)
      node_in(all, to[index]).dependencies.push_back(node_in(all, from[index]).handle);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return Runtime::call([&](Runtime& runtime) {
    const Graph& nodes = graph_of(runtime, graph);
    in_running_order(nodes);
    give(executable, new_handle<cudaGraphExec_t>());
    runtime.context.executables[*executable] = nodes;
  });
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* outcome) {
  return Runtime::call([&](Runtime& runtime) {
    Graph& own = executable_of(runtime, executable);
    const Graph& changed = graph_of(runtime, graph);
    const bool is_alike = std::ranges::equal(own, changed, [](const GraphNode& one, const GraphNode& other) {
      return one.type == other.type && one.dependencies.size() == other.dependencies.size();
    });
    give(outcome, {is_alike ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged});
    require(is_alike, cudaErrorGraphExecUpdateFailure);
    for (size_t index = 0; index < own.size(); ++index) own[index].work = changed[index].work;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t /*stream*/) {
  return Runtime::call([&](Runtime& runtime) { executable_of(runtime, executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return Runtime::call([&](Runtime& runtime) {
    runtime.submit(stream, cudaGraphNodeTypeGraph,
                   work_of(in_running_order(executable_of(runtime, executable))));
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return Runtime::call(
      [&](Runtime& runtime) { require(runtime.context.executables.erase(executable) != 0); });
}

}  // extern "C"
#pragma GCC visibility pop
