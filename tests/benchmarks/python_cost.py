"""What a launch from Python or Triton costs beyond its simulation. Needs PyTorch and Triton."""

import statistics
import time
from unittest.mock import patch

import memwarp
import torch
import triton
import triton.language as tl
from memwarp import _native

SOURCE = """__global__ void twice(const float* x, float* y) {
  y[blockIdx.x * 256 + threadIdx.x] = 2 * x[blockIdx.x * 256 + threadIdx.x];
}"""


@triton.jit
def twice(x, y):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + at, 2 * tl.load(x + at))


def milliseconds(call, repeats):
    """The medians of the whole call, and of what it spent outside the wait for the simulator's thread."""
    wait, waited, times = _native.Task.wait, [], []

    def timed_wait(task, seconds):
        start = time.perf_counter()
        try:
            return wait(task, seconds)
        finally:
            waited.append(time.perf_counter() - start)

    call()
    with patch.object(_native.Task, "wait", timed_wait):
        for _ in range(repeats):
            waited.clear()
            start = time.perf_counter()
            call()
            whole = time.perf_counter() - start
            times.append((whole, whole - sum(waited)))
    return "{:8.1f} ms, {:4.1f} of them outside the simulator".format(
        *(1000 * statistics.median(part) for part in zip(*times, strict=True))
    )


def measure(count, repeats):
    x, y = torch.rand(count), torch.zeros(count)

    def from_python():
        x[0] += 1
        memwarp.launch(SOURCE, (x, y), grid=count // 256, block=256, gpu="h100")

    print(f"{count:8} floats, launch():", milliseconds(from_python, repeats))
    with memwarp.simulate(gpu="h100"):
        print(f"{count:8} floats, Triton:  ", milliseconds(lambda: twice[(count // 256,)](x, y), repeats))


if __name__ == "__main__":
    for size, rounds in ((256, 50), (1 << 20, 5), (1 << 23, 3)):
        measure(size, rounds)
