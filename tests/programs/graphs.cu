#include "check.cuh"

#define OK(call) CHECK((call) == cudaSuccess)

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }
__global__ void twice(int* values) { values[threadIdx.x] *= 2; }

int first_of(const int* device) {
  int value = 0;
  OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

cudaGraph_t capture(cudaStream_t stream, int* values, int amount, int* calls) {
  cudaStream_t side;
  cudaEvent_t event;
  cudaGraph_t graph;
  OK(cudaStreamCreate(&side));
  OK(cudaEventCreate(&event));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add<<<1, 32, 0, stream>>>(values, amount);
  OK(cudaEventRecord(event, stream));
  OK(cudaStreamWaitEvent(side, event));
  twice<<<1, 32, 0, side>>>(values);
  OK(cudaEventRecord(event, side));
  OK(cudaStreamWaitEvent(stream, event));
  OK(cudaLaunchHostFunc(stream, [](void* count) { ++*static_cast<int*>(count); }, calls));
  cudaStreamCaptureStatus status;
  OK(cudaStreamIsCapturing(side, &status));
  CHECK(status == cudaStreamCaptureStatusActive);
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void captured_work_waits_for_its_launches(cudaStream_t stream, int* values) {
  int calls = 0;
  OK(cudaMemset(values, 0, 128));
  cudaGraphExec_t executable;
  const cudaGraph_t graph = capture(stream, values, 1, &calls);
  OK(cudaGraphInstantiate(&executable, graph, 0));
  OK(cudaGraphDestroy(graph));
  CHECK(first_of(values) == 0 && calls == 0);
  for (int round = 0; round < 2; ++round) OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
  CHECK(first_of(values) == 6 && calls == 2);

  cudaGraphExecUpdateResultInfo outcome;
  OK(cudaGraphExecUpdate(executable, capture(stream, values, 4, &calls), &outcome));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
  CHECK(first_of(values) == 20);
}

void nodes_follow_their_dependencies(int* values) {
  cudaGraph_t graph, clone, outer;
  cudaGraphNode_t doubling, adding, setting, copying, child;
  int amount = 3, *result = managed<int>(1);
  void* arguments[] = {&values, &amount};
  OK(cudaGraphCreate(&graph, 0));
  cudaKernelNodeParams kernel{(void*)twice, {1}, {32}, 0, arguments};
  OK(cudaGraphAddKernelNode(&doubling, graph, nullptr, 0, &kernel));
  const cudaMemsetParams set{values, 0, 1000, 4, 32, 1};
  OK(cudaGraphAddMemsetNode(&setting, graph, nullptr, 0, &set));
  kernel.func = (void*)add;
  OK(cudaGraphAddKernelNode(&adding, graph, &setting, 1, &kernel));
  OK(cudaGraphAddDependencies(graph, &adding, &doubling, nullptr, 1));
  OK(cudaGraphAddMemcpyNode1D(&copying, graph, &doubling, 1, result, values + 31, 4, cudaMemcpyDefault));
  amount = 5;
  const auto run = [&](cudaGraphExec_t executable) {
    OK(cudaGraphLaunch(executable, 0));
    OK(cudaDeviceSynchronize());
    return *result;
  };
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(run(executable) == 2006);
  OK(cudaGraphExecKernelNodeSetParams(executable, adding, &kernel));
  CHECK(run(executable) == 2010);

  OK(cudaGraphClone(&clone, graph));
  OK(cudaGraphCreate(&outer, 0));
  OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, clone));
  OK(cudaGraphInstantiate(&executable, outer, 0));
  CHECK(run(executable) == 2006);

  size_t count = 0;
  OK(cudaGraphGetNodes(graph, nullptr, &count));
  CHECK(count == 4);
  OK(cudaGraphAddDependencies(graph, &copying, &setting, nullptr, 1));
  CHECK(cudaGraphInstantiate(&executable, graph, 0) == cudaErrorInvalidValue);
}

int main() {
  int* values;
  cudaStream_t stream;
  OK(cudaMalloc(&values, 128));
  OK(cudaStreamCreate(&stream));
  captured_work_waits_for_its_launches(stream, values);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  captured_work_waits_for_its_launches(0, values);
#else
  CHECK(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal) == cudaErrorStreamCaptureUnsupported);
#endif
  nodes_follow_their_dependencies(values);
  puts("all as on a GPU");
}
