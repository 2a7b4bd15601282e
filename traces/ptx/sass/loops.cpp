#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <map>
#include <set>

#include "traces/ptx/sass/machine_code.hpp"

namespace memwarp::ptx {
namespace {

using MachineGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;
using LatchesByHeader = std::map<uint32_t, std::vector<uint32_t>>;

struct LatchFinder : boost::default_dfs_visitor {
  void back_edge(MachineGraph::edge_descriptor edge, const MachineGraph& graph) const {
    (*latches)[boost::target(edge, graph)].push_back(boost::source(edge, graph));
  }

  LatchesByHeader* latches;
};

}  // namespace

void find_machine_loops(MachineCode& code) {
  MachineGraph graph(code.blocks.size());
  for (uint32_t block = 0; block < code.blocks.size(); ++block) {
    for (const uint32_t predecessor : code.blocks[block].predecessors)
      boost::add_edge(predecessor, block, graph);
  }
  LatchesByHeader latches;
  boost::depth_first_search(graph, boost::visitor(LatchFinder{{}, &latches}));

  std::vector<size_t> innermost_size(code.blocks.size(), SIZE_MAX);
  for (auto& [header, pending] : latches) {
    for (const uint32_t latch : pending) code.blocks[latch].loops_back = true;
    std::set<uint32_t> body{header};
    while (!pending.empty()) {
      const uint32_t block = pending.back();
      pending.pop_back();
      if (body.insert(block).second)
        std::ranges::copy(code.blocks[block].predecessors, std::back_inserter(pending));
    }
    for (const uint32_t block : body) {
      ++code.blocks[block].loop_depth;
      if (body.size() >= innermost_size[block]) continue;
      innermost_size[block] = body.size();
      code.blocks[block].loop = header;
    }
  }
}

}  // namespace memwarp::ptx
