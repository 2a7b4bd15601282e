memwarp_library(kernels)
memwarp_embed(memwarp_kernels embedded_kernels ${CMAKE_CURRENT_SOURCE_DIR} */*.cu)
target_link_libraries(memwarp_kernels PUBLIC memwarp_traces PRIVATE Eigen3::Eigen)
