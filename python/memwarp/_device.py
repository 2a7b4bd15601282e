"""A simulated GPU whose kernels work on the CPU's tensors in place."""

import contextlib
import ctypes
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _native

# By their starts, the storages whose data_ptr() a script has asked for, and which a table may thus point to.
exposed_storages: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def storage_of(name: str, tensor: Any) -> tuple[Any, int]:
    """With the tensor's offset into it."""
    # triton.reinterpret() wraps a tensor.
    tensor = tensor if hasattr(tensor, "untyped_storage") else getattr(tensor, "base", None)
    if not hasattr(tensor, "untyped_storage") or not tensor.is_cpu:
        raise _native.InputError(f"{name} must be a PyTorch tensor on the CPU")
    storage = tensor.untyped_storage()
    return storage, int(tensor.data_ptr() - storage.data_ptr())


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

    def _address_of_storage(self, name: str, storage: Any) -> int:
        """It is one buffer, which keeps its address and name while it lives."""
        start, size = storage.data_ptr(), storage.nbytes()
        if size == 0:
            return 0
        if (start, size) not in self._mappings:
            self._mappings[start, size] = weakref.ref(storage), self.native.map(name, start, size)
        return self._mappings[start, size][1]

    def address_of(self, name: str, tensor: Any) -> int:
        storage, offset = storage_of(name, tensor)
        return self._address_of_storage(name, storage) + offset if storage.nbytes() else 0

    def translated(self, name: str, number: int) -> int:
        """The device's address, if the number is one that data_ptr() gave."""
        for start, storage in list(exposed_storages.items()) if number >> 22 > 0 else ():
            if start == storage.data_ptr() and start <= number < start + storage.nbytes():
                return self._address_of_storage(name, storage) + number - start
        return number

    @contextlib.contextmanager
    def with_device_addresses(self, name: str, tensor: Any) -> Iterator[None]:
        """Meanwhile, what a tensor of 64-bit numbers has from data_ptr() is the device's address."""
        storage, _ = storage_of(name, tensor)
        words = np.frombuffer(
            (ctypes.c_uint64 * (storage.nbytes() // 8)).from_address(storage.data_ptr()), "u8"
        )
        spans = sorted((start, start + one.nbytes()) for start, one in list(exposed_storages.items()))
        starts, ends = np.array([(0, 0), *spans], "u8").T
        likely = np.flatnonzero(words >= starts[:2].max())
        places = likely[words[likely] < ends[np.searchsorted(starts, words[likely], "right") - 1]]
        before = words[places]
        after = np.array([self.translated(f"{name}[{at}]", int(words[at])) for at in places], "u8")
        words[places] = after
        try:
            yield
        finally:
            words[places] = np.where(words[places] == after, before, words[places])

    def launch(self, *launch: Any) -> None:
        """Even after Ctrl-C, it waits until the kernel has let go of the tensors."""
        task = self.native.start_launch(*launch)
        try:
            while not task.wait(0.05):
                pass
        finally:
            task.cancel()
            _wait_through_interrupts(task)


def _wait_through_interrupts(task: _native.Task) -> None:
    has_ended = False
    while not has_ended:
        with contextlib.suppress(KeyboardInterrupt):
            has_ended = task.wait(0.05)
