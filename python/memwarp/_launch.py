"""A kernel on NumPy arrays."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._result import Result
from ._run import Cache, PathLike, as_text, make_request, with_warnings

Shape = int | Sequence[int]
Argument = NDArray[Any] | np.generic | int | float | None


def _three(shape: Shape) -> list[int]:
    sizes = [int(size) for size in np.atleast_1d(shape)]
    if not 1 <= len(sizes) <= 3 or not all(0 < size < 2**32 for size in sizes):
        raise _native.InputError(f"{shape} is not one to three positive sizes")
    return sizes + [1] * (3 - len(sizes))


def _source(source: PathLike, defines: Mapping[str, object], include: Sequence[PathLike]) -> _native.Source:
    macros = [f"{name}={as_text(value)}" for name, value in defines.items()]
    folders = [os.fspath(folder) for folder in include]
    if isinstance(source, str) and "{" in source:
        name = "kernel.ptx" if ".entry" in source and ".version" in source else "kernel.cu"
        return _native.Source(name, source, False, macros, folders)
    path = os.fspath(source)
    return _native.Source(path, _native.read_source(path), True, macros, folders)


def _stage(args: Mapping[str, Argument]) -> dict[int, tuple[NDArray[Any], NDArray[Any]]]:
    """Each array, by its identity, with a copy that the kernel can have."""
    staged: dict[int, tuple[NDArray[Any], NDArray[Any]]] = {}
    for name, array in args.items():
        if not isinstance(array, np.ndarray | np.generic | int | float | None):
            raise _native.InputError(f"{name} is a {type(array).__name__}. Give a NumPy array or a number")
        if not isinstance(array, np.ndarray) or id(array) in staged:
            continue
        if array.dtype.hasobject or not array.dtype.isnative:
            raise _native.InputError(f"{name} has the type {array.dtype}, which a GPU cannot read")
        if any(np.shares_memory(array, other) for other, _ in staged.values()):
            raise _native.InputError(f"{name} overlaps another argument without being the same array")
        staged[id(array)] = array, array.copy(order="C")
    return staged


def launch(
    source: PathLike,
    args: Mapping[str, Argument],
    *,
    grid: Shape,
    block: Shape,
    kernel: str = "",
    shared: int = 0,
    cluster: Shape | None = None,
    defines: Mapping[str, object] | None = None,
    include: Sequence[PathLike] = (),
    gpu: PathLike = "rtx4090",
    settings: Mapping[str, object] | None = None,
    cache: Cache = "cold",
    exact: bool = False,
    max_steps: int | None = None,
) -> Result:
    """Runs a kernel, from CUDA or PTX text or from a file, and leaves its results in the arrays.

    `args` has an entry for each parameter, in order. An array is seen in C order, and None as null.
    """
    staged = _stage(args)

    def value(argument: Argument) -> int | float | bytes | tuple[int, int] | None:
        if isinstance(argument, np.ndarray):
            copy = staged[id(argument)][1]
            return copy.ctypes.data, copy.nbytes
        return argument.tobytes() if isinstance(argument, np.generic) else argument

    reports = _native.launch(
        _source(source, defines or {}, include),
        kernel,
        [_three(grid), _three(block)],
        None if cluster is None else _three(cluster),
        shared,
        [(name, value(argument)) for name, argument in args.items()],
        make_request(gpu, settings or {}, cache, exact=exact, max_steps=max_steps),
    )
    if any(
        not array.flags.writeable and array.tobytes() != copy.tobytes() for array, copy in staged.values()
    ):
        raise _native.InputError("the kernel wrote to an array that is read-only")
    for array, copy in staged.values():
        if array.flags.writeable:
            array[...] = copy
    return with_warnings(Result.from_reports(reports))
