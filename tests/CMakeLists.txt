add_library(memwarp_fuzz_targets STATIC fuzz/targets.cpp)
target_link_libraries(memwarp_fuzz_targets PUBLIC memwarp_validation)
add_executable(memwarp_fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
target_link_libraries(memwarp_fuzzer PRIVATE memwarp_fuzz_targets -fsanitize=fuzzer)

find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)
include(GoogleTest)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(memwarp_test_support STATIC ${support_sources})
target_link_libraries(memwarp_test_support PUBLIC memwarp_sim memwarp_cuda_headers GTest::gmock)
target_compile_definitions(memwarp_test_support PRIVATE MEMWARP_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                        MEMWARP_PROGRAM="$<TARGET_FILE:memwarp>")

add_library(memwarp_fake_driver SHARED validation/fake_driver/fake_driver.cpp)
target_include_directories(memwarp_fake_driver PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(memwarp_fake_driver PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(memwarp_fake_driver PRIVATE memwarp_cuda_headers)

add_library(memwarp_listing STATIC lowering/listing.cpp)
target_link_libraries(memwarp_listing PUBLIC memwarp_traces)
add_executable(compare_sass lowering/compare_sass.cpp)
target_link_libraries(compare_sass PRIVATE memwarp_listing)

# These are a program of their own, so that the build under ThreadSanitizer needs only the libraries.
file(GLOB thread_sources CONFIGURE_DEPENDS threads/*_test.cpp)
add_executable(memwarp_thread_tests ${thread_sources})
target_link_libraries(memwarp_thread_tests PRIVATE memwarp_test_support GTest::gmock_main)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
list(REMOVE_ITEM test_sources ${thread_sources})
add_executable(memwarp_tests ${test_sources})
target_link_libraries(memwarp_tests PRIVATE memwarp_test_support memwarp_report memwarp_listing memwarp_fake_driver
                                            memwarp_fuzz_targets GTest::gmock_main)
target_compile_definitions(memwarp_tests PRIVATE MEMWARP_FAKE_DRIVER="$<TARGET_FILE:memwarp_fake_driver>"
                                                 MEMWARP_BUILD_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(memwarp_tests memwarp)
# The tests' own code is not what takes their time, and it compiles in half the time this way.
foreach(target memwarp_tests memwarp_thread_tests  memwarp_test_support memwarp_listing memwarp_fuzz_targets)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

set(environment ENVIRONMENT MEMWARP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel-cache TIMEOUT 900)
gtest_discover_tests(memwarp_thread_tests PROPERTIES ${environment})
gtest_discover_tests(memwarp_tests TEST_FILTER -*Slow* NO_PRETTY_VALUES PROPERTIES ${environment})
gtest_discover_tests(memwarp_tests TEST_FILTER *Slow* NO_PRETTY_VALUES PROPERTIES ${environment} LABELS slow)

# A test builds them against the installed package. These targets are for the lint.
foreach(example own_requests own_policy)
  add_executable(${example} EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/library/${example}.cpp)
  target_link_libraries(${example} PRIVATE memwarp_cli)
endforeach()

if(MEMWARP_BUILD_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(path ${python_tests})
    cmake_path(GET path STEM name)
    add_test(NAME PythonSlow.${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${path})
    set_tests_properties(PythonSlow.${name} PROPERTIES ${environment} LABELS slow
                         ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python)
  endforeach()
endif()

file(GLOB benchmark_sources CONFIGURE_DEPENDS benchmarks/*.cpp)
add_executable(memwarp_benchmarks ${benchmark_sources})
target_link_libraries(memwarp_benchmarks PRIVATE memwarp_sim benchmark::benchmark_main)
memwarp_optimise_lightly(memwarp_benchmarks)
