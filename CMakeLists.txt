cmake_minimum_required(VERSION 3.25)
project(memwarp VERSION 0.2.0 DESCRIPTION "A simulator of the GPU memory hierarchy" LANGUAGES C CXX)

option(MEMWARP_BUILD_TESTS "Build the tests and benchmarks" ON)
option(MEMWARP_BUILD_PYTHON "Build the Python module" OFF)
option(MEMWARP_WARNINGS_AS_ERRORS "Stop at the first compiler warning" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The libraries also go into the stand-in CUDA runtime, which is loaded into other programs.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/prerequisites.cmake)
include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/targets.cmake)

foreach(folder common hwmodels traces kernels sim validation apps)
  add_subdirectory(${folder})
endforeach()

if(MEMWARP_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(MEMWARP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
