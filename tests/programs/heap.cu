#include "check.cuh"

constexpr int kThreads = 512;
__device__ int* kept[kThreads];

__device__ int own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void allocate() {
  const int count = 1 + own_index() % 40;
  int* values = kept[own_index()] = new int[count];
  for (int at = 0; at < count; ++at) values[at] = own_index();
}

__global__ void add_up_and_free(int* sums) {
  const int* values = kept[own_index()];
  for (int at = 0; at <= own_index() % 40; ++at) sums[own_index()] += values[at];
  delete[] values;
}

// In all, it takes several times what the heap holds.
__global__ void churn(int* failures) {
  for (int round = 0; round < 8; ++round) {
    volatile int* values = static_cast<int*>(malloc(2000));
    if (values != nullptr) values[499] = own_index();
    if (values == nullptr || values[499] != own_index()) atomicAdd(failures, 1);
    free(const_cast<int*>(values));
  }
}

__global__ void ask_too_much(void** result) { *result = malloc(3 << 20); }

int main() {
  CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 20) == cudaSuccess);
  int* sums = managed<int>(kThreads + 1);
  void** result = managed<void*>(1);
  *result = sums;
  allocate<<<kThreads / 64, 64>>>();
  add_up_and_free<<<kThreads / 64, 64>>>(sums);
  churn<<<kThreads / 64, 64>>>(sums + kThreads);
  ask_too_much<<<1, 1>>>(result);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  for (int index = 0; index < kThreads; ++index) CHECK(sums[index] == index * (1 + index % 40));
  CHECK(sums[kThreads] == 0 && *result == nullptr);
  puts("all as on a GPU");
}
