memwarp_library(hwmodels)
memwarp_embed(memwarp_hwmodels embedded_configs ${PROJECT_SOURCE_DIR}/configs gpus/*.yaml gpus/datasheets/*.yaml studies/*.yaml)
target_link_libraries(memwarp_hwmodels PUBLIC memwarp_common memwarp_traces PRIVATE Boost::headers)
target_include_directories(memwarp_hwmodels SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)

# A request's way through these is compiled as one piece, so that the calls on it can be inlined.
set(hot_sources cache/tag_array.cpp cache/write_back_cache.cpp dram/channel.cpp dram/controller.cpp l1/access_counter.cpp
                l1/load_store_unit.cpp l2/l2_protocol.cpp l2/l2_slice.cpp sm/sm.cpp)
set_source_files_properties(${hot_sources} PROPERTIES UNITY_GROUP hot)

# Pairing up two additions in a vector costs more than it saves there.
target_compile_options(memwarp_hwmodels PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)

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

get_target_property(sources memwarp_hwmodels SOURCES)
foreach(source ${sources})
  get_source_file_property(group ${source} UNITY_GROUP)
  if(NOT group)
    string(REGEX MATCH "config|compression" folder ${source})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP cold${folder})
  endif()
endforeach()
set_target_properties(memwarp_hwmodels PROPERTIES UNITY_BUILD_MODE GROUP)
