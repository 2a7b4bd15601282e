memwarp_library(common)
target_link_libraries(memwarp_common PRIVATE Eigen3::Eigen ZLIB::ZLIB PkgConfig::lzma PkgConfig::minizip PUBLIC fmt::fmt yaml-cpp::yaml-cpp Threads::Threads)
