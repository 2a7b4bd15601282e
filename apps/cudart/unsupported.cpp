// The first call of each feature that cannot be simulated. It ends the program with the remedy. CUDA's
// headers stay out of this file, so that none of these needs its real parameters.

#include <fmt/format.h>

#include "apps/cudart/stop.hpp"

namespace {

constexpr const char* kLibrary =
    "that library's kernels have no PTX to simulate. Put a kernel of your own in its place";
constexpr const char* kTextures =
    "textures and surfaces are not modelled. Read through a pointer, with __ldg";
constexpr const char* kGraphs =
    "a graph may hold launches, copies, sets, host functions, events and graphs, each added by its own "
    "function or captured";
constexpr const char* kProcesses = "processes cannot share the GPU's memory or events. Use one process";
constexpr const char* kLoading = "code cannot be loaded at run time. Link the kernels into the program";
constexpr const char* kDriver =
    "of the driver's functions, only cuTensorMapEncodeTiled is supported. Use the runtime's";

}  // namespace

#define MEMWARP_REFUSE(function, remedy)                                                       \
  extern "C" [[gnu::visibility("default")]] void function() {                                  \
    memwarp::cudart::stop_program(fmt::format("the program calls {}: {}", #function, remedy)); \
  }

MEMWARP_REFUSE(cublasCreate_v2, kLibrary)
MEMWARP_REFUSE(cublasLtCreate, kLibrary)
MEMWARP_REFUSE(cudnnCreate, kLibrary)
MEMWARP_REFUSE(cusparseCreate, kLibrary)
MEMWARP_REFUSE(cusolverDnCreate, kLibrary)
MEMWARP_REFUSE(curandCreateGenerator, kLibrary)
MEMWARP_REFUSE(cufftCreate, kLibrary)
MEMWARP_REFUSE(cufftPlan1d, kLibrary)
MEMWARP_REFUSE(cufftPlan2d, kLibrary)
MEMWARP_REFUSE(cufftPlanMany, kLibrary)
MEMWARP_REFUSE(cudaCreateChannelDesc, kTextures)
MEMWARP_REFUSE(cudaCreateTextureObject, kTextures)
MEMWARP_REFUSE(cudaCreateSurfaceObject, kTextures)
MEMWARP_REFUSE(cudaMallocArray, kTextures)
MEMWARP_REFUSE(cudaMalloc3DArray, kTextures)
MEMWARP_REFUSE(cudaGraphAddNode, kGraphs)
MEMWARP_REFUSE(cudaGraphAddMemAllocNode, kGraphs)
MEMWARP_REFUSE(cudaGraphAddMemFreeNode, kGraphs)
MEMWARP_REFUSE(cudaGraphConditionalHandleCreate, kGraphs)
MEMWARP_REFUSE(cudaGraphKernelNodeGetParams, kGraphs)
MEMWARP_REFUSE(cudaStreamBeginCaptureToGraph, kGraphs)
MEMWARP_REFUSE(cudaStreamUpdateCaptureDependencies, kGraphs)
MEMWARP_REFUSE(cudaIpcGetMemHandle, kProcesses)
MEMWARP_REFUSE(cudaIpcOpenMemHandle, kProcesses)
MEMWARP_REFUSE(cudaIpcCloseMemHandle, kProcesses)
MEMWARP_REFUSE(cudaIpcGetEventHandle, kProcesses)
MEMWARP_REFUSE(cudaIpcOpenEventHandle, kProcesses)
MEMWARP_REFUSE(cudaLibraryLoadData, kLoading)
MEMWARP_REFUSE(cudaLibraryLoadFromFile, kLoading)
MEMWARP_REFUSE(cuDeviceGet, kDriver)
MEMWARP_REFUSE(cuDeviceGetCount, kDriver)
MEMWARP_REFUSE(cuModuleLoad, kDriver)
MEMWARP_REFUSE(cuModuleLoadData, kDriver)
