file(GLOB report_sources CONFIGURE_DEPENDS report/*.cpp)
add_library(memwarp_report STATIC ${report_sources})
target_link_libraries(memwarp_report PUBLIC memwarp_validation)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(memwarp ${cli_sources})
target_compile_definitions(memwarp PRIVATE MEMWARP_VERSION="${PROJECT_VERSION}")
target_link_libraries(memwarp PRIVATE memwarp_report CLI11::CLI11)
install(TARGETS memwarp)
