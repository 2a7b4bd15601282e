memwarp_library(sim LIGHT study/*.cpp llm/*.cpp)
target_link_libraries(memwarp_sim PUBLIC memwarp_hwmodels memwarp_traces memwarp_kernels Boost::headers)
target_compile_options(memwarp_sim PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)  # As in hwmodels.
memwarp_embed(memwarp_sim embedded_time_errors ${PROJECT_SOURCE_DIR}/configs time_errors.json)
memwarp_embed(memwarp_sim embedded_model_families ${PROJECT_SOURCE_DIR}/configs model_families.yaml)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded_time_errors.cpp
                            ${CMAKE_CURRENT_BINARY_DIR}/embedded_model_families.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
