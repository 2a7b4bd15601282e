"""Carries arrays to a kernel and back, as they lie in memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._tensors import Array

# Any allocator aligns this well, so only an address within it tells of a slice made by another library.
_HOST_ALIGNMENT = 16


@dataclass(frozen=True)
class Place:
    """Where the kernel finds an array."""

    array: Array
    block: _native.Block
    start: int

    def copy(self) -> Array:
        """The block's own elements."""
        return np.ndarray(self.array.shape, self.array.dtype, self.block.bytes(), self.start)


def _address(array: Array) -> int:
    return int(array.ctypes.data)


def _offset(array: Array, tensor: Any) -> int:
    """How far into its allocation a view would start, had the whole array come from cudaMalloc."""
    if hasattr(tensor, "storage_offset"):
        return int(tensor.storage_offset()) * array.itemsize
    whole = array
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    return abs(_address(array) - _address(whole) + _address(whole) % _HOST_ALIGNMENT)


def _bytes(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _differ(one: Array, other: Array) -> bool:
    """Of bytes. In pieces, for a written array mostly differs at its start."""
    piece = 1 << 18
    return any((one[at : at + piece] != other[at : at + piece]).any() for at in range(0, one.size, piece))


def _overlaps_itself(array: Array) -> bool:
    """Whether two elements may lie in one place, which no slice or transpose brings about."""
    extent = array.itemsize
    for stride, length in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if length > 1 and stride < extent:
            return True
        extent += stride * (length - 1)
    return False


class StagedArrays:
    """Copies that a kernel can have. Contiguous arrays that overlap share one, and any other is packed."""

    def __init__(self, arrays: Mapping[str, Array], tensors: Mapping[str, Any]) -> None:
        """`tensors` are the arrays as they were given."""
        self._tensors = tensors
        self.places: dict[str, Place] = {}
        contiguous = {
            name: array for name, array in arrays.items() if array.flags.c_contiguous and array.size
        }
        group: dict[str, Array] = {}
        end = 0
        for name, array in sorted(contiguous.items(), key=lambda item: _address(item[1])):
            if _address(array) >= end:
                self._share_block(group, end)
                group = {}
            group[name] = array
            end = max(end, _address(array) + array.nbytes)
        self._share_block(group, end)

        packed: dict[object, _native.Block] = {}
        for name, array in arrays.items():
            if name not in contiguous:
                view = (_address(array), array.shape, array.strides, array.itemsize)
                self.places[name] = Place(array, packed.setdefault(view, _native.Block(array.nbytes, 0)), 0)
        for place in self.places.values():
            _assign(place.copy(), place.array)

    def _share_block(self, group: Mapping[str, Array], end: int) -> None:
        if group:
            first_name, first = next(iter(group.items()))
            block = _native.Block(end - _address(first), _offset(first, self._tensors[first_name]))
            for name, array in group.items():
                self.places[name] = Place(array, block, _address(array) - _address(first))

    def _require_room_for(self, name: str, before: Array) -> None:
        """Raises unless the array can take the change from those bytes."""
        place = self.places[name]
        # Of a read-only array, only what a writable one shares may change.
        changed = np.zeros(0, bool) if place.array.flags.writeable else _bytes(place.copy()) != before
        for other_name, other in self.places.items():
            if other.block is not place.block and np.shares_memory(place.array, other.array):
                raise _native.InputError(
                    f"the kernel wrote to {name}, which overlaps {other_name}, and one of them is not"
                    " contiguous. Pass the whole array, with its strides as arguments"
                )
            if other.block is place.block and other.array.flags.writeable:
                start = other.start - place.start
                changed[max(start, 0) : max(start + other.array.nbytes, 0)] = False
        if changed.any():
            raise _native.InputError(f"the kernel wrote to {name}, which is read-only")
        if _overlaps_itself(place.array):
            raise _native.InputError(f"the kernel wrote to {name}, whose elements overlap each other")

    def write_back(self) -> None:
        """Changes all the arrays that the kernel wrote to, or none."""
        written = []
        for name, place in self.places.items():
            before = _bytes(_whole_elements(place.array))
            if _differ(_bytes(place.copy()), before):
                self._require_room_for(name, before)
                written.append(place)
        for place in written:
            if place.array.flags.writeable:
                _assign(place.array, place.copy())


def _whole_elements(array: Array) -> Array:
    """NumPy copies a record field by field, and would leave out the bytes between them."""
    return array.view(f"V{array.itemsize}") if array.dtype.names else array


def _assign(target: Array, source: Array) -> None:
    _whole_elements(target)[...] = _whole_elements(source)
