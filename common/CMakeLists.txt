memwarp_library(common)
target_link_libraries(memwarp_common PRIVATE Eigen3::Eigen ZLIB::ZLIB PkgConfig::lzma PUBLIC fmt::fmt yaml-cpp::yaml-cpp Threads::Threads)
