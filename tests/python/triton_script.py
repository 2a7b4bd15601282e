"""A Triton script as people write them. PyTorch is large, so NumPy stands in for its tensors."""

import numpy as np
import triton
import triton.language as tl


class Tensor:
    is_cpu = True

    def __init__(self, array):
        self.array = array
        self.dtype = getattr(tl, array.dtype.name)
        self.shape = array.shape

    def data_ptr(self):
        return self.array.ctypes.data

    def nbytes(self):
        return self.array.nbytes

    def untyped_storage(self):
        return self


@triton.jit
def gather(x, y, n, factor, STRIDE: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + at, factor * tl.load(x + at * STRIDE, mask=at < n), mask=at < n)


if __name__ == "__main__":
    x, y = Tensor(np.arange(32000, dtype=np.float32)), Tensor(np.zeros(1000, np.float32))
    gather[(4,)](x, y, 1000, 2.0, STRIDE=32)
    assert np.array_equal(y.array, 2 * x.array[::32])
