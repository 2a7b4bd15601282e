// Prints the microseconds that each step takes with 1 MiB of the host's memory, or of managed memory.
#include <fcntl.h>
#include <unistd.h>
#include <cstring>

#include "check.cuh"

constexpr int kCount = 1 << 18;
constexpr size_t kBytes = kCount * sizeof(int);

__global__ void copy(const int* in, int* out) {
  out[blockIdx.x * 256 + threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
}

__global__ void chase(const int* in, int* out) {
  int at = 0;
  for (int step = 0; step < 100; ++step) at += 64 + in[at];
  *out = at;
}

template <class Step>
void show(const char* name, Step step) {
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end);
  cudaEventRecord(start);
  step();
  cudaEventRecord(end);
  float milliseconds;
  CHECK(cudaEventElapsedTime(&milliseconds, start, end) == cudaSuccess && cudaGetLastError() == cudaSuccess);
  printf("%s %f\n", name, 1000 * milliseconds);
}

void show_copy(const char* name, const int* in, int* out, int count = kCount) {
  show(name, [&] { copy<<<count / 256, 256>>>(in, out); });
}

int main() {
  int *in, *out, *pinned, *shared = managed<int>(kCount);
  cudaMalloc(&in, kBytes), cudaMalloc(&out, kBytes), cudaMallocHost(&pinned, kBytes);
  int* registered = static_cast<int*>(aligned_alloc(4096, kBytes));
  cudaHostRegister(registered, kBytes, 0);
  show_copy("device", in, out);
  show_copy("pinned_read", pinned, out);
  show_copy("pinned_write", in, pinned);
  show_copy("both_ways", registered, pinned);
  memset(pinned, 0, kBytes), cudaMemset(in, 0, kBytes);
  show("device_chase", [&] { chase<<<1, 1>>>(in, out); });
  show("pinned_chase", [&] { chase<<<1, 1>>>(pinned, out); });

  show_copy("untouched", in, shared);
  // A system call reads the managed memory.
  show("back", [&] { CHECK(write(open("values", O_WRONLY | O_CREAT, 0600), shared, kBytes) == kBytes); });
  show_copy("first_half", shared, out, kCount / 2);
  show_copy("second_half", shared, out);
  show_copy("resident", shared, out);
  show("one_piece", [&] { shared[5] = 1; });
  show("prefetch_to_host", [&] { cudaMemPrefetchAsync(shared, kBytes, {cudaMemLocationTypeHost}, 0); });
  show("prefetch", [&] { cudaMemPrefetchAsync(shared, kBytes, {cudaMemLocationTypeDevice}, 0); });
  show_copy("prefetched", shared, out);

  memset(shared, 1, kBytes);
  cudaMemAdvise(shared, kBytes, cudaMemAdviseSetReadMostly, {});
  show_copy("duplicated", shared, out);
  show("read_duplicate", [&] { CHECK(memchr(shared, 0, kBytes) == nullptr); });
  show_copy("still_duplicated", shared, out);
  cudaMemAdvise(shared, kBytes, cudaMemAdviseUnsetReadMostly, {});
  memset(shared, 2, kBytes);
  cudaMemAdvise(shared, kBytes, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeHost});
  copy<<<kCount / 256, 256>>>(shared, out);
  show_copy("kept_on_host", shared, out);
}
