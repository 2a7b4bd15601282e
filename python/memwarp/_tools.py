"""The commands that simulate nothing, and any command by its words."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ._command import PathLike, as_assignments, as_list, call, flags
from ._result import Report, Result, table_of, warn
from ._run import Settings
from ._tensors import is_tensor, temporary_files

if TYPE_CHECKING:
    import pandas

Runs = PathLike | Result | Sequence[Result]


def command(words: str | Sequence[PathLike], *, source: str | None = None) -> Report:
    """Runs what would follow `memwarp` at a terminal. `source` is the text of its .cu or .ptx file."""
    split = shlex.split(words) if isinstance(words, str) else [os.fspath(word) for word in words]
    done = call(split, source=source)
    for severity, text in done.messages():
        if severity == "warning":
            warn(text)
    return Report.of(done)


def explain(
    expression: str,
    *,
    bytes: int = 4,
    space: Literal["global", "shared"] = "global",
    block: int | Sequence[int] = 32,
    warp: int = 0,
    offset: int = 0,
    defines: Settings | None = None,
    gpu: PathLike = "rtx4090",
    settings: Settings | None = None,
) -> Report:
    """Shows one warp's access. The expression is an element's index, such as "tid * 2"."""
    threads = ",".join(map(str, block)) if isinstance(block, Sequence) else block
    words = flags(bytes=bytes, space=space, block=threads, warp=warp, offset=offset, gpu=gpu)
    words += flags(D=as_assignments(defines), set=as_assignments(settings))
    return command(["explain", *words, "--", expression])


def compressibility(
    tensors: Any,
    names: str | Iterable[str] = (),
    *,
    gpu: PathLike = "rtx4090",
    settings: Settings | None = None,
    exact: bool = False,
) -> "pandas.DataFrame":
    """How well a file's tensors compress, or an array, or a dict of them, by each algorithm."""
    tensors = {"array": tensors} if is_tensor(tensors) else tensors
    words = flags(gpu=gpu, set=as_assignments(settings), exact=exact, tensor=as_list(names))
    with temporary_files() as files:
        path = files.of_tensors(tensors) if isinstance(tensors, Mapping) else tensors
        data = command(["compressibility", *words, "--", path]).data
    return table_of(
        [
            {key: tensor[key] for key in ("name", "type", "bytes")}
            | {"algorithm": algorithm, "stored_share": found["stored_share"]}
            | {
                f"share_at_{ratio:g}x": share
                for ratio, share in zip(data["ratios"], found["shares"], strict=True)
            }
            for tensor in data["tensors"]
            for algorithm, found in tensor["algorithms"].items()
        ]
    )


def diff(before: Runs, after: Runs, *, max_slowdown: float | None = None) -> Report:
    """What changed between two results, lists of them or JSON reports. `max_slowdown` is a share, as 0.05."""
    with temporary_files() as files:

        def path_of(runs: Runs) -> PathLike:
            if isinstance(runs, str | os.PathLike):
                return runs
            listed = [runs] if isinstance(runs, Result) else runs
            return files.of_json({"schema": 1, "runs": [one.data for one in listed]})

        limit = None if max_slowdown is None else f"{100 * max_slowdown}%"
        return command(["diff", *flags(max_slowdown=limit), "--", path_of(before), path_of(after)])
