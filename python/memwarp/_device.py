"""A simulated GPU whose kernels work on the CPU's tensors in place."""

import threading
import weakref
from dataclasses import dataclass
from typing import Any

from . import _native


@dataclass(frozen=True)
class _Mapping:
    storage: "weakref.ref[Any]"
    host_address: int
    size: int
    address: int

    def is_current(self) -> bool:
        storage = self.storage()
        return storage is not None and (storage.data_ptr(), storage.nbytes()) == (
            self.host_address,
            self.size,
        )


class Device:
    """Hold `lock` from the first address that is asked for until the launch has ended."""

    def __init__(self, request: _native.ProgramRequest) -> None:
        self.request = request
        self.native = _native.Device(request)
        self.lock = threading.RLock()
        self._mappings: dict[int, _Mapping] = {}
        self._kernels: dict[str, _native.Kernel] = {}

    def kernel(self, ptx: str, name: str) -> _native.Kernel:
        with self.lock:
            if ptx not in self._kernels:
                self._kernels[ptx] = self.native.load(ptx, name)
            return self._kernels[ptx]

    def forget_freed_tensors(self) -> None:
        """A stray pointer must not reach memory that the host has given up."""
        for key, mapping in list(self._mappings.items()):
            if not mapping.is_current():
                self.native.unmap(self._mappings.pop(key).address)

    def address_of(self, name: str, tensor: Any) -> int:
        """A tensor's whole storage is one buffer, which keeps its address and its first name while it lives."""
        # triton.reinterpret() wraps a tensor.
        tensor = tensor if hasattr(tensor, "untyped_storage") else getattr(tensor, "base", None)
        if not hasattr(tensor, "untyped_storage") or not tensor.is_cpu:
            raise _native.InputError(f"{name} must be a PyTorch tensor on the CPU")
        storage = tensor.untyped_storage()
        start, size = storage.data_ptr(), storage.nbytes()
        if size == 0:
            return 0
        if id(storage) not in self._mappings:
            address = self.native.map(name, start, size)
            self._mappings[id(storage)] = _Mapping(weakref.ref(storage), start, size, address)
        return self._mappings[id(storage)].address + int(tensor.data_ptr() - start)
