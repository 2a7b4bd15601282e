memwarp_library(common)
target_link_libraries(memwarp_common PUBLIC fmt::fmt yaml-cpp::yaml-cpp Threads::Threads)
