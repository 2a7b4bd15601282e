memwarp_library(hwmodels)
memwarp_embed(memwarp_hwmodels embedded_configs ${PROJECT_SOURCE_DIR}/configs gpus/*.yaml gpus/datasheets/*.yaml studies/*.yaml)
target_link_libraries(memwarp_hwmodels PUBLIC memwarp_common PRIVATE Boost::headers)
