"""Other libraries' tensors as NumPy arrays, and arrays as the files that a command reads."""

import contextlib
import json
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

Array = NDArray[Any]

# By DLPack's codes, those that NumPy lacks.
_NARROW_FLOATS = {4: "bfloat16", 10: "float8_e4m3fn", 12: "float8_e5m2"}
_IN_SAFETENSORS = {"bfloat16": "BF16", "float8_e4m3fn": "F8_E4M3", "float8_e5m2": "F8_E5M2", "bool": "BOOL"}


def is_tensor(value: object) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "__dlpack__")


def type_name(dtype: np.dtype[Any]) -> str:
    return str(dtype.metadata.get("stands_for", dtype.name)) if dtype.metadata else dtype.name


def as_array(name: str, tensor: Any) -> Array:
    """The same memory. A float that NumPy lacks becomes its bits, in a type that type_name() knows."""
    if isinstance(tensor, np.ndarray):
        return np.asarray(tensor)
    # PyTorch exports no tensor that takes part in gradients.
    tensor = tensor.detach() if hasattr(tensor, "detach") else tensor
    with contextlib.suppress(RuntimeError, BufferError, TypeError):
        array = np.from_dlpack(tensor)
        # An older PyTorch cannot say that its tensors may be written.
        is_too_shy = not array.flags.writeable and hasattr(tensor, "storage_offset")
        return _native.bits_of(tensor)[0].view(array.dtype) if is_too_shy else array
    try:
        bits, code = _native.bits_of(tensor)
    except (_native.InputError, TypeError) as error:
        raise _native.InputError(f"{name} must be a dense tensor on the CPU") from error
    return bits.view(np.dtype(bits.dtype, metadata={"stands_for": _NARROW_FLOATS.get(code, "bits")}))


def _safetensors_type(dtype: np.dtype[Any]) -> str:
    kind = dtype.kind.upper() if dtype.kind in "fi" else "U"
    return _IN_SAFETENSORS.get(type_name(dtype), f"{kind}{8 * dtype.itemsize}")


class Files:
    """Its files last as long as its `with` block."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._stack = stack
        self._folder: Path | None = None
        self._saved: dict[int, Path] = {}

    def new(self, suffix: str) -> Path:
        self._folder = self._folder or Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        return self._folder / f"array{len(list(self._folder.iterdir()))}{suffix}"

    def of_json(self, data: object) -> Path:
        (path := self.new(".json")).write_text(json.dumps(data))
        return path

    def of_tensors(self, tensors: Mapping[str, Any]) -> Path:
        arrays = {name: as_array(name, tensor) for name, tensor in tensors.items()}
        header, end = {}, 0
        for name, array in arrays.items():
            if array.dtype.kind in "cOSU" or array.dtype.names or not array.dtype.isnative:
                raise _native.InputError(f"{name} has the type {array.dtype}, and not that of plain numbers")
            offsets = [end, end := end + array.nbytes]
            header[name] = {
                "dtype": _safetensors_type(array.dtype),
                "shape": array.shape,
                "data_offsets": offsets,
            }
        text = json.dumps(header).encode()
        with (path := self.new(".safetensors")).open("wb") as file:
            file.write(len(text).to_bytes(8, "little") + text)
            for array in arrays.values():
                file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        return path

    def of_expected(self, name: str, tensor: Any) -> Path:
        array = np.ascontiguousarray(as_array(name, tensor))
        is_narrow = "float8" in type_name(array.dtype) or type_name(array.dtype) in (
            "bfloat16",
            "bits",
            "bool",
        )
        np.save(path := self.new(".npy"), array.view(f"u{array.itemsize}") if is_narrow else array)
        return path

    def in_place_of(self, key: str, value: Any) -> object:
        """A tensor's file, or any other value as it is."""
        if not is_tensor(value) or getattr(value, "ndim", 1) == 0:
            return value
        if id(value) not in self._saved:
            self._saved[id(value)] = self.of_tensors({key: value})
        return self._saved[id(value)]

    def in_settings(self, settings: Mapping[str, object] | None) -> dict[str, object]:
        return {key: self.in_place_of(key, value) for key, value in (settings or {}).items()}


@contextlib.contextmanager
def temporary_files() -> Iterator[Files]:
    with contextlib.ExitStack() as stack:
        yield Files(stack)
