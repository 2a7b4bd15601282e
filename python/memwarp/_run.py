"""Built-in workloads and workload files."""

import math
import numbers
import operator
import os
import sys
import threading
import warnings
from collections.abc import Mapping
from concurrent.futures import CancelledError
from typing import Literal

from . import _native
from ._result import HazardWarning, Result

PathLike = str | os.PathLike[str]
Cache = Literal["cold", "warm"]


def as_text(value: object) -> str:
    """Booleans become 1 and 0, which a switch and the C preprocessor both understand."""
    return str(int(value) if isinstance(value, bool) else value)


def as_texts(settings: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(key, as_text(value)) for key, value in settings.items()]


def whole_number(name: str, value: object, least: int, bits: int) -> int:
    if isinstance(value, numbers.Real) and not value < least and value < 2**bits and value % 1 == 0:
        return operator.index(math.floor(value))
    raise _native.InputError(f"{name} is {value}, but must be a whole number from {least} to 2**{bits} - 1")


def make_request(
    gpu: PathLike,
    settings: Mapping[str, object],
    cache: Cache,
    *,
    exact: bool,
    hazards: bool,
    check: bool = True,
    max_steps: int | None = None,
) -> _native.Request:
    if cache not in ("cold", "warm"):
        raise _native.InputError(f"cache is {cache!r}, but must be 'cold' or 'warm'")
    return _native.Request(
        gpu=os.fspath(gpu),
        settings=as_texts(settings),
        warm=cache == "warm",
        exact=exact,
        check=check,
        hazards=hazards,
        max_steps=0 if max_steps is None else whole_number("max_steps", max_steps, 1, 64),
    )


def wait_for(task: _native.Task, stop: threading.Event | None = None) -> list[str]:
    """Python handles signals between the waits."""
    try:
        while (reports := task.wait(0.05)) is None:
            if stop is not None and stop.is_set():
                raise CancelledError
        return reports
    finally:
        task.cancel()


def warn_of_hazards(text: str, frames_up: int) -> None:
    """Python would show a warning only the first time that a line gives it, as if the next run were clean."""
    caller = sys._getframe(frames_up + 1)
    module = caller.f_globals.get("__name__", "<string>")
    warnings.warn_explicit(text, HazardWarning, caller.f_code.co_filename, caller.f_lineno, module)


def with_warnings(result: Result) -> Result:
    if result.hazards:
        found = (f"{hazard['file']}:{hazard['line']}: {hazard['text']}" for hazard in result.hazards)
        warn_of_hazards("\n".join(found), 2)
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
    hazards: bool = True,
    max_steps: int | None = None,
) -> Result:
    """Simulates a built-in workload or a workload YAML. `settings` holds what `--set` takes."""
    request = make_request(
        gpu, settings or {}, cache, exact=exact, check=check, hazards=hazards, max_steps=max_steps
    )
    return with_warnings(Result.from_reports(wait_for(_native.start_run(os.fspath(workload), request))))
