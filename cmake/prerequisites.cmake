# Names in one line all that the build lacks, where find_package would stop at the first with a page of its own.
set(missing "")
foreach(entry boost/graph/adjacency_list.hpp=libboost-graph-dev CLI/CLI.hpp=libcli11-dev Eigen/Core=libeigen3-dev
              fmt/format.h=libfmt-dev hwy/highway.h=libhwy-dev lz4.h=liblz4-dev lzma.h=liblzma-dev xxhash.h=libxxhash-dev
              minizip/unzip.h=libminizip-dev
              yaml-cpp/yaml.h=libyaml-cpp-dev zstd.h=libzstd-dev nlohmann/json.hpp=nlohmann-json3-dev zlib.h=zlib1g-dev)
  string(REPLACE = ";" entry ${entry})
  list(POP_FRONT entry header package)
  unset(folder)
  find_path(folder ${header} PATH_SUFFIXES eigen3 NO_CACHE)
  if(NOT folder)
    list(APPEND missing ${package})
  endif()
endforeach()
find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  list(APPEND missing pkgconf)
endif()
if(MEMWARP_BUILD_PYTHON)
  find_package(Python QUIET COMPONENTS Interpreter Development.Module)
  if(NOT Python_Development.Module_FOUND)
    list(APPEND missing python3-dev)
  endif()
endif()
if(missing)
  list(JOIN missing " " missing)
  # The space in front keeps CMake from wrapping the line.
  message(FATAL_ERROR " To build Memwarp, run this or your system's like of it: sudo apt-get install ${missing}")
endif()
