"""A simulated GPU whose kernels work on the CPU's tensors in place."""

import threading
import weakref
from typing import Any

from . import _native


class Device:
    """Hold `lock` from the first address that is asked for until the launch has ended."""

    def __init__(self, request: _native.ProgramRequest) -> None:
        self.request = request
        self.native = _native.Device(request)
        self.lock = threading.RLock()
        # For the start and the size of each storage: its owner, and its address on the device.
        self._mappings: dict[tuple[int, int], tuple[weakref.ref[Any], int]] = {}
        self._kernels: dict[str, _native.Kernel] = {}

    def kernel(self, ptx: str, name: str) -> _native.Kernel:
        with self.lock:
            if ptx not in self._kernels:
                self._kernels[ptx] = self.native.load(ptx, name)
            return self._kernels[ptx]

    def forget_freed_tensors(self) -> None:
        """A stray pointer must not reach memory that the host has given up."""
        for place, (owner, address) in list(self._mappings.items()):
            storage = owner()
            if storage is None or (storage.data_ptr(), storage.nbytes()) != place:
                self.native.unmap(address)
                del self._mappings[place]

    def address_of(self, name: str, tensor: Any) -> int:
        """A tensor's whole storage is one buffer, which keeps its address and name while it lives."""
        # triton.reinterpret() wraps a tensor.
        tensor = tensor if hasattr(tensor, "untyped_storage") else getattr(tensor, "base", None)
        if not hasattr(tensor, "untyped_storage") or not tensor.is_cpu:
            raise _native.InputError(f"{name} must be a PyTorch tensor on the CPU")
        storage = tensor.untyped_storage()
        start, size = storage.data_ptr(), storage.nbytes()
        if size == 0:
            return 0
        if (start, size) not in self._mappings:
            self._mappings[start, size] = weakref.ref(storage), self.native.map(name, start, size)
        return self._mappings[start, size][1] + int(tensor.data_ptr() - start)
