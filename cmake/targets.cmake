find_program(MEMWARP_CCACHE ccache)
if(MEMWARP_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${MEMWARP_CCACHE})
endif()

# Most of a file's compile time goes into headers and templates that its neighbours use too, so files are compiled
# a dozen at a time. Names in anonymous namespaces must therefore be unique within a library.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
endif()

# The interpreter must round exactly where the PTX says so: the host compiler may not fuse.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno -fno-trapping-math
                    $<$<BOOL:${MEMWARP_WARNINGS_AS_ERRORS}>:-Werror>)
add_link_options(LINKER:--as-needed)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT CMAKE_CXX_FLAGS MATCHES -march)
  add_compile_options(-mpopcnt -msse4.2)  # For the tag searches. Wider vectors are chosen at run time.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # Not every loop over lanes can be vectorised, libstdc++ 12 calls what it deprecates, and Highway opens
  # regions that hold nothing for some instruction sets.
  add_compile_options(-Wno-pass-failed -Wno-deprecated-declarations -Wno-pragma-clang-attribute)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # False alarms inside std::string: GCC bug 105329.
endif()

# memwarp_library(NAME [LIGHT GLOB...]): the library memwarp_NAME, from every .cpp file below the current folder.
# The LIGHT files are optimised lightly.
function(memwarp_library name)
  cmake_parse_arguments(PARSE_ARGV 1 own "" "" LIGHT)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(own_LIGHT)
    file(GLOB light_sources CONFIGURE_DEPENDS ${own_LIGHT})
    add_library(memwarp_${name}_light OBJECT ${light_sources})
    memwarp_optimise_lightly(memwarp_${name}_light)
    foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
      set_property(TARGET memwarp_${name}_light PROPERTY ${property} $<TARGET_PROPERTY:memwarp_${name},${property}>)
    endforeach()
    list(REMOVE_ITEM sources ${light_sources})
    list(APPEND sources $<TARGET_OBJECTS:memwarp_${name}_light>)
  endif()
  add_library(memwarp_${name} STATIC ${sources})
  target_include_directories(memwarp_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/memwarp>)
  target_compile_features(memwarp_${name} PUBLIC cxx_std_20)
  set_target_properties(memwarp_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

# memwarp_optimise_lightly(TARGET): for code that no run spends its time in, and that is slow to compile.
function(memwarp_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitized>:-O0>)
endfunction()

# memwarp_embed(TARGET FUNCTION ROOT GLOB...): defines memwarp::FUNCTION(), which returns the matching
# files as EmbeddedFile values named relative to ROOT.
function(memwarp_embed target function root)
  list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DROOT=${root} "-DFILES=${files}" -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
