memwarp_library(traces)
memwarp_embed(memwarp_traces embedded_standard_headers ${CMAKE_CURRENT_SOURCE_DIR}/ptx/compile/headers *.h)
# The toolkit that pip builds with is gone afterwards.
target_compile_definitions(memwarp_traces PRIVATE MEMWARP_BUILD_CUDA_HOME="$<$<NOT:$<BOOL:${SKBUILD}>>:${MEMWARP_CUDA_HOME}>"
                                                  MEMWARP_BUILD_NVDISASM_FOLDER="${MEMWARP_NVDISASM_FOLDER}")
target_link_libraries(memwarp_traces PUBLIC memwarp_common nlohmann_json::nlohmann_json
                      PRIVATE Boost::headers hwy::hwy PkgConfig::lz4 PkgConfig::zstd PkgConfig::xxhash $<BUILD_INTERFACE:memwarp_cuda_headers>
                              ${CMAKE_DL_LIBS})
# Highway includes these once for each instruction set.
set_source_files_properties(ptx/instructions/general_mma.cpp ptx/instructions/half.cpp ptx/instructions/native_mma.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
