// out[i] = in[i * stride], on elements of WIDTH floats.
#ifndef WIDTH
#define WIDTH 4
#endif

struct alignas(WIDTH * sizeof(float)) Element {
  float values[WIDTH];
};

__global__ void copy(const Element* __restrict__ in, Element* __restrict__ out, size_t elements,
                     unsigned stride) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < elements) out[i] = in[i * stride];
}
