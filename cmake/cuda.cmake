# The toolkit is loaded at run time, so only its headers are needed here. FindCUDAToolkit is not
# used because it insists on files that NVIDIA's wheels leave out.
find_path(MEMWARP_CUDA_HOME NAMES include/nvrtc.h
          HINTS ENV MEMWARP_CUDA_HOME ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda /usr
          PATH_SUFFIXES nvidia/cu13
          DOC "Root of the CUDA toolkit" REQUIRED)
set(MEMWARP_NVDISASM_FOLDER "" CACHE PATH "Where nvdisasm is, if neither in the toolkit nor on PATH")
add_library(memwarp_cuda_headers INTERFACE)
target_include_directories(memwarp_cuda_headers SYSTEM INTERFACE ${MEMWARP_CUDA_HOME}/include)
