memwarp_library(validation)
memwarp_embed(memwarp_validation embedded_validation_files ${CMAKE_CURRENT_SOURCE_DIR} probes/*.cu points/*.csv
              suite/quick.txt suite/h100/*.csv suite/kernels/*.cu suite/kernels/*.cuh suite/kernels/*.ptx)
target_link_libraries(memwarp_validation PUBLIC memwarp_sim PRIVATE Eigen3::Eigen $<BUILD_INTERFACE:memwarp_cuda_headers> ${CMAKE_DL_LIBS})
memwarp_optimise_lightly(memwarp_validation)
