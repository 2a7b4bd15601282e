file(GLOB report_sources CONFIGURE_DEPENDS report/*.cpp)
add_library(memwarp_report STATIC ${report_sources})
memwarp_embed(memwarp_report embedded_report_assets ${CMAKE_CURRENT_SOURCE_DIR}/report/assets *.html *.css *.js)
target_link_libraries(memwarp_report PUBLIC memwarp_validation)
memwarp_optimise_lightly(memwarp_report)

find_package(CLI11 REQUIRED)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(memwarp_cli STATIC ${cli_sources})
target_compile_definitions(memwarp_cli PRIVATE MEMWARP_VERSION="${PROJECT_VERSION}")
target_link_libraries(memwarp_cli PUBLIC memwarp_report PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
memwarp_optimise_lightly(memwarp_cli)
foreach(name report cli)
  set_target_properties(memwarp_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
add_executable(memwarp main.cpp)
target_link_libraries(memwarp PRIVATE memwarp_cli)

# The stand-in for the CUDA runtime, which `memwarp exec` loads into a program.
file(GLOB cudart_sources CONFIGURE_DEPENDS cudart/*.cpp)
add_library(memwarp_cudart SHARED ${cudart_sources})
set_target_properties(memwarp_cudart PROPERTIES OUTPUT_NAME cudart SOVERSION 13
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/memwarp)
target_include_directories(memwarp_cudart SYSTEM PRIVATE ${MEMWARP_CUDA_HOME}/include)
target_link_libraries(memwarp_cudart PRIVATE memwarp_sim)
memwarp_optimise_lightly(memwarp_cudart)
target_link_options(memwarp_cudart PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cudart/symbols.map
                    LINKER:--wrap=__cxa_atexit)
memwarp_embed(memwarp_cudart embedded_allocator ${CMAKE_CURRENT_SOURCE_DIR}/cudart heap.ptx)
# A program with a default stream for each thread calls these by other names. All work is in order anyway.
foreach(name Memcpy Memcpy2D Memcpy3D MemcpyFromSymbol MemcpyToSymbol Memset Memset2D Memset3D)
  target_link_options(memwarp_cudart PRIVATE LINKER:--defsym=cuda${name}_ptds=cuda${name})
  target_link_options(memwarp_cudart PRIVATE LINKER:--defsym=cuda${name}Async_ptsz=cuda${name}Async)
endforeach()
foreach(name EventRecord EventRecordWithFlags FreeAsync GetDriverEntryPoint GetDriverEntryPointByVersion GraphLaunch
             GraphUpload LaunchCooperativeKernel LaunchHostFunc LaunchKernel LaunchKernelExC MallocAsync
             MallocFromPoolAsync MemcpyBatchAsync MemPrefetchAsync StreamAddCallback StreamAttachMemAsync
             StreamCopyAttributes StreamEndCapture StreamGetAttribute StreamGetCaptureInfo StreamGetDevice
             StreamGetFlags StreamGetId StreamGetPriority StreamIsCapturing StreamQuery StreamSetAttribute
             StreamSynchronize StreamWaitEvent)
  target_link_options(memwarp_cudart PRIVATE LINKER:--defsym=cuda${name}_ptsz=cuda${name})
endforeach()
target_link_options(memwarp_cudart PRIVATE LINKER:--defsym=__cudaLaunchKernel_ptsz=__cudaLaunchKernel)
# It declares the runtime's functions with signatures of its own.
set_source_files_properties(cudart/unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(memwarp memwarp_cudart)
