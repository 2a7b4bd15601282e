find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED)

Python_add_library(memwarp_python MODULE WITH_SOABI device.cpp host_arguments.cpp native.cpp task.cpp)
target_link_libraries(memwarp_python PRIVATE memwarp_report pybind11::headers)
memwarp_optimise_lightly(memwarp_python)
target_compile_definitions(memwarp_python PRIVATE MEMWARP_VERSION="${PROJECT_VERSION}")

# With python/ of the build folder on PYTHONPATH, the package works as it does when it is installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/memwarp)
set_target_properties(memwarp_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS memwarp/*.py)
foreach(path ${modules} ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
