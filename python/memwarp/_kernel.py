"""A kernel of the user's own, with its arguments."""

import numbers
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._arrays import StagedArrays
from ._command import PathLike, as_assignments, as_list, flags, whole_number
from ._tensors import Files, is_tensor
from ._values import array_value, plain_value, readable_array

Shape = int | str | Sequence[int | str]
Arguments = Mapping[str, Any] | Sequence[Any]
Point = Mapping[str, Any]


def _size(name: str, size: object, least: int) -> str:
    return size if isinstance(size, str) else str(whole_number(name, size, least, 32))


def _shape(name: str, shape: Shape | None) -> str | None:
    if shape is None:
        return None
    sizes = np.atleast_1d(np.array(shape, object)).tolist()
    if not 1 <= len(sizes) <= 3:
        raise _native.InputError(f"the {name} is {shape}, but must have one to three sizes")
    return ",".join(_size(f"a size of the {name}", size, 1) for size in sizes)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real | np.bool_)


def _scalar(name: str, number: Any) -> str:
    return f"{name}=f64:{float(number)}" if number % 1 else f"{name}=i64:{int(number)}"


@dataclass
class Kernel:
    """`source` is text, a path, or a CuPy RawKernel."""

    source: Any
    args: Arguments | Callable[[Point], Arguments]
    grid: Shape | None = None
    block: Shape | None = None
    kernel: str = ""
    shared: int | str = 0
    cluster: Shape | None = None
    defines: Mapping[str, object] | None = None
    include: Sequence[PathLike] = ()
    expect: Mapping[str, Any] | None = None
    tolerance: float | None = None

    @property
    def text(self) -> str | None:
        """None if it is in a file."""
        text = getattr(self.source, "code", self.source)
        return text if isinstance(text, str) and "{" in text else None

    @property
    def file(self) -> str:
        if self.text is None:
            return str(os.fspath(self.source))
        return "kernel.ptx" if ".entry" in self.text and ".version" in self.text else "kernel.cu"

    def _flags_from_cupy(self) -> list[str]:
        """Its other options, such as the C++ standard, change nothing here or cannot be followed."""
        words = flags(kernel=getattr(self.source, "name", "")) if hasattr(self.source, "code") else []
        for option in getattr(self.source, "options", ()):
            if option.startswith(("-D", "-I")):
                words += [option[:2], option[2:].strip()]
            elif "maxrregcount=" in option:
                words += flags(max_registers=option.partition("=")[2])
            elif "std=" not in option:
                raise _native.InputError(f"the RawKernel's option {option} is not supported")
        return words

    def words(self, files: Files) -> list[str]:
        expected = {name: files.of_expected(name, array) for name, array in (self.expect or {}).items()}
        return self._flags_from_cupy() + flags(
            kernel=self.kernel,
            grid=_shape("grid", self.grid),
            block=_shape("block", self.block),
            cluster=_shape("cluster", self.cluster),
            shared=_size("shared", self.shared, 0) if self.shared else None,
            D=as_assignments(self.defines),
            I=[os.fspath(folder) for folder in as_list(self.include)],
            expect=as_assignments(expected),
            tolerance=self.tolerance,
        )

    def stage(self, point: Point, wants_results: bool) -> tuple[_native.Arguments, StagedArrays]:
        """Copies the arrays for one launch. A point's key that names a number replaces it."""
        # Points that differ only in their GPU share one execution.
        point = {key: value for key, value in point.items() if key.partition(".")[0].lower() != "gpu"}
        args = self.args(point) if callable(self.args) else self.args
        if not isinstance(args, Mapping | tuple | list):
            raise _native.InputError(f"args is a {type(args).__name__}. Give a dict or a tuple")
        named = (
            dict(args) if isinstance(args, Mapping) else {f"args[{at}]": one for at, one in enumerate(args)}
        )
        if not callable(self.args):
            named |= {key: value for key, value in point.items() if _is_number(named.get(key))}
        tensors = {name: one for name, one in named.items() if is_tensor(one)}
        staged = StagedArrays({name: readable_array(name, one) for name, one in tensors.items()}, tensors)
        values = []
        for name, one in named.items():
            given_name = name if isinstance(args, Mapping) else ""
            is_array = name in tensors
            values.append(
                array_value(given_name, staged.places[name])
                if is_array
                else plain_value(name, one, given_name)
            )
        scalars = [_scalar(name, one) for name, one in named.items() if _is_number(one)]
        return _native.Arguments(values, scalars, callable(self.args), wants_results), staged
