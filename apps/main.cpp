#include "apps/cli/program.hpp"

int main(int argc, char** argv) { return memwarp::run_memwarp(argc, argv); }
