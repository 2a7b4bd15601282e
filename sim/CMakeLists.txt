memwarp_library(sim LIGHT study/*.cpp llm/*.cpp)
target_link_libraries(memwarp_sim PUBLIC memwarp_hwmodels memwarp_traces memwarp_kernels Boost::headers)
