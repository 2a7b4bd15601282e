"""A kernel on NumPy arrays."""

import os
from collections.abc import Mapping, Sequence

import numpy as np

from . import _native
from ._arrays import StagedArrays
from ._result import Result
from ._run import Cache, PathLike, as_text, make_request, wait_for, whole_number, with_warnings
from ._values import Argument, array_value, plain_value, readable_array

Shape = int | Sequence[int]


def _three(name: str, shape: Shape) -> list[int]:
    sizes = [whole_number(f"a size of the {name}", size, 1, 32) for size in np.atleast_1d(shape).tolist()]
    if not 1 <= len(sizes) <= 3:
        raise _native.InputError(f"the {name} is {shape}, but must have one to three sizes")
    return sizes + [1] * (3 - len(sizes))


def _source(source: PathLike, defines: Mapping[str, object], include: Sequence[PathLike]) -> _native.Source:
    macros = [f"{name}={as_text(value)}" for name, value in defines.items()]
    folders = [os.fspath(folder) for folder in include]
    if isinstance(source, str) and "{" in source:
        name = "kernel.ptx" if ".entry" in source and ".version" in source else "kernel.cu"
        return _native.Source(name, source, False, macros, folders)
    path = os.fspath(source)
    return _native.Source(path, _native.read_source(path), True, macros, folders)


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
    hazards: bool = True,
    max_steps: int | None = None,
) -> Result:
    """Runs a kernel, from CUDA or PTX text or from a file, and leaves its results in the arrays.

    `args` has an entry for each parameter. One that has no parameter's name takes the first that is left.
    An array is seen in C order, and None as null.
    """
    shapes = [_three("grid", grid), _three("block", block)]
    arrays = {name: readable_array(name, one) for name, one in args.items() if isinstance(one, np.ndarray)}
    staged = StagedArrays(arrays)
    values = [
        array_value(name, staged.places[name]) if name in arrays else plain_value(name, argument)
        for name, argument in args.items()
    ]
    reports = wait_for(
        _native.start_launch(
            _source(source, defines or {}, include),
            kernel,
            shapes,
            None if cluster is None else _three("cluster", cluster),
            whole_number("shared", shared, 0, 32),
            values,
            make_request(gpu, settings or {}, cache, exact=exact, hazards=hazards, max_steps=max_steps),
        )
    )
    staged.write_back()
    return with_warnings(Result.from_reports(reports))
