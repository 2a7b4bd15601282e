"""Runs a command of the program within this process."""

import math
import numbers
import operator
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError
from typing import Any

from . import _native
from ._progress import wait_until

PathLike = str | os.PathLike[str]
Gpus = PathLike | Iterable[PathLike]


def as_text(value: object) -> str:
    """Booleans become 1 and 0, which a switch and the C preprocessor both understand."""
    return str(int(value) if isinstance(value, bool) else value)


def as_assignments(settings: Mapping[str, object] | None) -> list[str]:
    return [f"{key}={as_text(value)}" for key, value in (settings or {}).items()]


def as_list(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def whole_number(name: str, value: object, least: int, bits: int) -> int:
    if isinstance(value, numbers.Real) and not value < least and value < 2**bits and value % 1 == 0:
        return operator.index(math.floor(value))
    raise _native.InputError(f"{name} is {value}, but must be a whole number from {least} to 2**{bits} - 1")


def flags(**values: object) -> list[str]:
    """`max_steps=3` is --max-steps=3. True is the bare flag, a list repeats it, and None is none."""
    words = []
    for name, value in values.items():
        flag = f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"
        for one in value if isinstance(value, list) else [value]:
            if one is True:
                words.append(flag)
            elif one is not None and one is not False and one != "":
                words += [flag, str(one)] if len(name) == 1 else [f"{flag}={one}"]
    return words


def call(
    words: Sequence[str],
    *,
    gpus: Sequence[PathLike] = (),
    keys: Sequence[str] = (),
    points: Sequence[Sequence[str]] = (),
    source: str | None = None,
    arguments: Callable[[int], _native.Arguments] | None = None,
    wants_html: bool = True,
    stop: threading.Event | None = None,
) -> _native.Command:
    """`points` have a value for each of `keys`, and `arguments` gives those of a point by its number."""
    command = _native.Command(
        _native.Call(
            words=list(words),
            gpus=[os.fspath(gpu) for gpu in gpus],
            keys=list(keys),
            points=[list(point) for point in points],
            source=source,
            has_arguments=arguments is not None,
            wants_html=wants_html,
        )
    )

    def step() -> float | None:
        if command.task.wait(0.05):
            return None
        if stop is not None and stop.is_set():
            raise CancelledError
        while arguments is not None and (point := command.question()) is not None:
            command.reply(arguments(point))
        return command.task.progress()

    try:
        wait_until(step)
    finally:
        command.task.cancel()
    return command
