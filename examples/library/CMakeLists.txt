cmake_minimum_required(VERSION 3.25)
project(own_requests LANGUAGES CXX)

find_package(memwarp REQUIRED)
add_executable(own_requests own_requests.cpp)
target_link_libraries(own_requests PRIVATE memwarp::memwarp)
add_executable(own_policy own_policy.cpp)
target_link_libraries(own_policy PRIVATE memwarp::cli)
