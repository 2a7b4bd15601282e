"""Built-in workloads and workload files."""

import os
import warnings
from collections.abc import Mapping
from typing import Literal

from . import _native
from ._result import Result

PathLike = str | os.PathLike[str]
Cache = Literal["cold", "warm"]


def as_text(value: object) -> str:
    """Booleans become 1 and 0, which a switch and the C preprocessor both understand."""
    return str(int(value) if isinstance(value, bool) else value)


def make_request(
    gpu: PathLike,
    settings: Mapping[str, object],
    cache: Cache,
    *,
    exact: bool,
    check: bool = True,
    in_full: bool = True,
    max_steps: int | None = None,
) -> _native.Request:
    if cache not in ("cold", "warm"):
        raise _native.InputError(f"cache is {cache!r}, but must be 'cold' or 'warm'")
    texts = [(key, as_text(value)) for key, value in settings.items()]
    if max_steps is not None and not 0 < max_steps < 2**64:
        raise _native.InputError(f"max_steps is {max_steps}, but must be positive")
    return _native.Request(
        gpu=os.fspath(gpu),
        settings=texts,
        warm=cache == "warm",
        exact=exact,
        check=check,
        in_full=in_full,
        max_steps=max_steps or 0,
    )


def with_warnings(result: Result) -> Result:
    for text in result.warnings:
        warnings.warn(text, stacklevel=3)
    if result.check == "failed":
        warnings.warn(f"the output check failed: {result.data['check_message']}", stacklevel=3)
    return result


def run(
    workload: PathLike,
    settings: Mapping[str, object] | None = None,
    *,
    gpu: PathLike = "rtx4090",
    cache: Cache = "cold",
    exact: bool = False,
    check: bool = True,
    max_steps: int | None = None,
) -> Result:
    """Simulates a built-in workload or a workload YAML. `settings` holds what `--set` takes."""
    request = make_request(gpu, settings or {}, cache, exact=exact, check=check, max_steps=max_steps)
    return with_warnings(Result.from_reports(_native.run(os.fspath(workload), request)))
