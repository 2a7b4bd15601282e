memwarp_library(hwmodels)
memwarp_embed(memwarp_hwmodels embedded_configs ${PROJECT_SOURCE_DIR}/configs gpus/*.yaml gpus/datasheets/*.yaml studies/*.yaml)
target_link_libraries(memwarp_hwmodels PUBLIC memwarp_common memwarp_traces PRIVATE Boost::headers)
target_include_directories(memwarp_hwmodels SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)

# The variants of a kind are the files of its folder. NAME.cpp defines the function NAME_SUFFIX().
function(memwarp_variants header folder type suffix definition)
  file(GLOB variants CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(TRANSFORM variants REPLACE "^.*/(.*)[.]cpp$" "\\1_${suffix}()")
  list(JOIN variants ", " calls)
  string(CONFIGURE "${definition}" definition @ONLY)
  file(CONFIGURE OUTPUT builtin_${suffix}.cpp CONTENT "#include \"hwmodels/${header}\"
namespace memwarp {
${type} ${calls};
${definition}
}
")
  target_sources(memwarp_hwmodels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/builtin_${suffix}.cpp)
endfunction()

set(registry "template <> std::deque<@type@>& policies() { static std::deque<@type@> all{@calls@}; return all; }")
memwarp_variants(cache/replacement.hpp cache/replacement ReplacementPolicy replacement "${registry}")
memwarp_variants(mapping/mapping.hpp mapping/mappings MappingPolicy mapping "${registry}")
memwarp_variants(l2/write_handling.hpp l2/write_handling WriteHandlingPolicy write_handling "${registry}")
memwarp_variants(l2/prefetcher.hpp l2/prefetchers PrefetcherPolicy prefetcher "${registry}")
memwarp_variants(dram/scheduler.hpp dram/schedulers DramSchedulerPolicy scheduler "${registry}")
memwarp_variants(compression/compressor.hpp compression/algorithms Compressor compressor
                 "std::deque<Compressor> builtin_compressors() { return {@calls@}; }")
