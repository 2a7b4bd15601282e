find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind 3 CONFIG REQUIRED)

# A wheel serves every Python, and takes what depends on the version from the package nanobind-backend.
if(SKBUILD)
  set(portable BACKEND_MODULE nanobind_backend)
endif()
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(memwarp_python ${portable} NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(memwarp_python PRIVATE memwarp_cli)
memwarp_optimise_lightly(memwarp_python)
target_compile_definitions(memwarp_python PRIVATE MEMWARP_VERSION="${PROJECT_VERSION}")
if(TARGET nanobind-static)
  set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(nanobind-static PRIVATE -w)
  memwarp_optimise_lightly(nanobind-static)
endif()

# With python/ of the build folder on PYTHONPATH, the package works as it does when it is installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/memwarp)
set_target_properties(memwarp_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS memwarp/*.py)
foreach(path ${modules} ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()

# What `memwarp course` unpacks.
set(course ${PROJECT_BINARY_DIR}/share/memwarp/course)
file(GLOB_RECURSE course_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/course/*.md ${PROJECT_SOURCE_DIR}/examples/*)
add_custom_command(
  OUTPUT ${course}/1-levels.ipynb
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${course}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/examples ${course}/examples
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/make_notebooks.py ${PROJECT_SOURCE_DIR} ${course}
  DEPENDS ${course_sources} make_notebooks.py
  VERBATIM)
add_custom_target(memwarp_course DEPENDS ${course}/1-levels.ipynb)
add_dependencies(memwarp memwarp_course)
install(DIRECTORY ${course} DESTINATION share/memwarp)
