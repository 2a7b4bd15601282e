memwarp_library(sim LIGHT study/*.cpp llm/*.cpp)
target_link_libraries(memwarp_sim PUBLIC memwarp_hwmodels memwarp_traces memwarp_kernels Boost::headers)
target_compile_options(memwarp_sim PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)  # As in hwmodels.
