#pragma once

#include "apps/cudart/runtime.hpp"

namespace memwarp::cudart {

Graph& graph_of(Runtime& runtime, cudaGraph_t handle);
Graph& executable_of(Runtime& runtime, cudaGraphExec_t handle);
GraphNode& node_in(Graph& graph, cudaGraphNode_t handle);
/// Of whichever graph has it.
GraphNode& node_of(Runtime& runtime, cudaGraphNode_t handle);

/// Each node after those that it depends on, and otherwise as they were added. A cycle is refused.
Graph in_running_order(const Graph& graph);
/// Runs such a graph's nodes.
Work work_of(Graph ordered);

}  // namespace memwarp::cudart
