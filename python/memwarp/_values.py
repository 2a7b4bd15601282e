"""What Python gives for a kernel's parameter, in the terms of the C++ side."""

from typing import Any

import numpy as np

from . import _native
from ._arrays import Place
from ._tensors import Array, as_array, type_name


def _element_type(name: str, dtype: np.dtype[Any]) -> str:
    """As `--arg` spells it. Empty for records, and whatever else is only bytes to a kernel."""
    if type_name(dtype) == "bfloat16":
        return "bf16"
    if type_name(dtype) != dtype.name:
        return ""
    bits = 8 * dtype.itemsize // (2 if dtype.kind == "c" else 1)
    kind = {"b": "u", "u": "u", "i": "i", "f": "f", "c": "f", "m": "i", "M": "i"}.get(dtype.kind)
    if dtype.hasobject or not dtype.isnative or (kind and bits > 64):
        raise _native.InputError(f"{name} has the type {dtype}, which a GPU cannot read")
    return f"{kind}{bits}" if kind and (kind, bits) != ("f", 8) else ""


def _by_value(name: str, dtype: np.dtype[Any], data: bytes) -> _native.Value:
    element = _element_type(name, dtype.base)
    if dtype.fields is not None and dtype.names is not None:
        fields = []
        for field in dtype.names:
            inner, offset = dtype.fields[field][:2]
            fields.append((offset, _by_value(field, inner, data[offset : offset + inner.itemsize])))
        return _native.Value.structure(name, fields, dtype.itemsize)
    if element and not dtype.shape and dtype.kind != "c":
        return _native.Value.scalar(name, element, data, False)
    return _native.Value.array(name, element or "u8", data)


def _literal(name: str, number: int | float, given_name: str) -> _native.Value:
    if isinstance(number, float):
        return _native.Value.scalar(given_name, "f64", np.float64(number).tobytes(), True)
    if not -(2**63) <= number < 2**64:
        raise _native.InputError(f"{name} is a whole number that does not fit 64 bits")
    data = number.to_bytes(8, "little", signed=number < 0)
    return _native.Value.scalar(given_name, "i64" if number < 0 else "u64", data, True)


def plain_value(name: str, argument: object, given_name: str) -> _native.Value:
    """Anything but an array. `name` is for messages, and `given_name` is empty if only its place counts."""
    if argument is None:
        return _native.Value.null(given_name)
    if isinstance(argument, np.generic):
        return _by_value(given_name, argument.dtype, argument.tobytes())
    if isinstance(argument, int | float):
        return _literal(name, argument, given_name)
    raise _native.InputError(f"{name} is a {type(argument).__name__}. Give an array, a tensor or a number")


def readable_array(name: str, tensor: object) -> Array:
    array = as_array(name, tensor)
    _element_type(name, array.dtype)
    return array


def array_value(name: str, place: Place) -> _native.Value:
    element = _element_type(name, place.array.dtype)
    return _native.Value.buffer(name, element, place.block, place.start, place.array.nbytes)
