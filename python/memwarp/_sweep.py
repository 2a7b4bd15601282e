"""Many runs, here or on other machines, as a table."""

import itertools
import json
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from . import _native
from ._command import Gpus, PathLike, as_assignments, as_list, as_text, call, flags
from ._kernel import Kernel
from ._progress import wait_until
from ._result import HazardWarning, Result, table_of, warn
from ._run import Cache, Settings, simulation_flags
from ._tensors import is_tensor, temporary_files

if TYPE_CHECKING:
    import pandas

Json = dict[str, Any]
Vary = Mapping[str, Iterable[object]]

_MOST_POINTS = 100_000
_MOST_SHARDS = 1024


class Executor(Protocol):
    """A `concurrent.futures` executor or a Dask client."""

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Any: ...


class _Points:
    """The product of the values, on each GPU."""

    def __init__(self, vary: Vary, gpu: Gpus) -> None:
        self.axes = {key: as_list(values) for key, values in vary.items()}
        self.gpus = as_list(gpu)[: 1 if "gpu" in self.axes else None]
        self.cases = math.prod(map(len, self.axes.values()))
        if self.cases > _MOST_POINTS:
            raise _native.InputError(f"a sweep may have {_MOST_POINTS:,} points at most")

    def __len__(self) -> int:
        return self.cases * len(self.gpus)

    def values(self, point: int) -> dict[str, object]:
        chosen = {}
        for key, values in reversed(self.axes.items()):
            point, place = divmod(point, len(values))
            chosen[key] = values[place]
        return dict(reversed(chosen.items()))


@dataclass
class _Job:
    """All that another process needs to run some of the points."""

    words: list[str]
    workload: Any
    points: _Points
    settings: Settings
    kernel: Kernel | None

    def run(self, more_words: Sequence[str] = (), stop: threading.Event | None = None) -> Json:
        kernel, axes = self.kernel, self.points.axes

        def arguments(point: int) -> _native.Arguments:
            assert kernel is not None
            return kernel.stage({**self.settings, **self.points.values(point)}, wants_results=False)[0]

        with temporary_files() as files:
            words = [*self.words, *more_words, *flags(set=as_assignments(files.in_settings(self.settings)))]
            words += [*kernel.words(files), "--", kernel.file] if kernel else ["--", os.fspath(self.workload)]
            texts = ([as_text(files.in_place_of(key, one)) for one in values] for key, values in axes.items())
            try:
                command = call(
                    words,
                    gpus=self.points.gpus,
                    keys=list(axes),
                    points=list(itertools.product(*texts)),
                    source=kernel.text if kernel else None,
                    arguments=arguments if kernel else None,
                    wants_html=False,
                    stop=stop,
                )
            except _native.KernelFault as fault:
                raise _native.InputError(str(fault)) from None
        return dict(json.loads(command.json()))


def _job(words: list[str], workload: Any, points: _Points, settings: Settings | None, launch: Json) -> _Job:
    if launch and "args" not in launch:
        raise TypeError(f"{', '.join(launch)} is unknown, or is for a kernel of your own, which needs args")
    return _Job(words, workload, points, settings or {}, Kernel(workload, **launch) if launch else None)


def _run_shard(job: _Job, index: int, count: int, stop: threading.Event | None) -> Json:
    report = job.run(flags(shard=f"{index + 1}/{count}", threads=1), stop)
    for run in report["runs"]:
        run.pop("shard_inputs", None)
    return report if index == 0 else {"runs": report["runs"]}


def _spread(executor: Executor, job: _Job) -> Json:
    stop = threading.Event()
    # An event cannot be sent to another process.
    shared_stop = stop if isinstance(executor, ThreadPoolExecutor) else None
    count = min(len(job.points), _MOST_SHARDS)
    futures: list[Any] = []

    def step() -> float | None:
        # A wait without end would miss a Ctrl-C that came just before it, or to another thread.
        time.sleep(0.01)
        done = sum(future.done() for future in futures)
        return None if done == count else done / count

    try:
        futures.extend(executor.submit(_run_shard, job, index, count, shared_stop) for index in range(count))
        wait_until(step)
        shards = [future.result() for future in futures]
    except BaseException:
        stop.set()
        for future in futures:
            future.cancel()
        raise
    with temporary_files() as files:
        whole = files.of_json(shards[0] | {"runs": [run for shard in shards for run in shard["runs"]]})
        return dict(json.loads(call(["merge", str(whole)], wants_html=False).json()))


def _row(settings: Settings, run: Json) -> Json:
    first = {"gpu": run["gpu"], **{key: "array" if is_tensor(one) else one for key, one in settings.items()}}
    if "error" in run:
        return {**first, "error": run["error"]}
    result = Result(run, "", "")
    figures = {key: value for key, value in run.items() if type(value) in (int, float) and key != "point"}
    figures["hazard_count"] = len(result.hazards) if run["hazards_searched"] else math.nan
    figures["time_low_us"], figures["time_high_us"] = result.time_range_us
    figures["tie_share"] = run["time_range"]["tie_share"]
    standing = run.get("comparison", {}) | run.get("tuning", {})
    standing.pop("command", None)
    notes = {"time_basis": result.time_basis, "check": result.check}
    notes |= {"warnings": "; ".join(result.warnings), "error": ""}
    return {**first, **figures, **standing, **notes, **result.metrics}


def _table(runs: list[Json], settings_of: Callable[[Json], Settings]) -> "pandas.DataFrame":
    rows = [_row(settings_of(run), run) for run in runs]
    if rows and all(row["error"] for row in rows):
        raise _native.InputError(rows[0]["error"])
    if racing := sum(row.get("hazard_count", 0) > 0 for row in rows):
        warn(f"{racing} of {len(rows)} points have hazards; see the column 'hazard_count'", HazardWarning)
    if wrong := sum(row.get("check") == "failed" for row in rows):
        warn(f"{wrong} of {len(rows)} points fail their output check; see the column 'check'")
    return table_of(rows)


def sweep(
    workload: Any,
    vary: Vary,
    settings: Settings | None = None,
    *,
    gpu: Gpus = "rtx4090",
    cache: Cache = "cold",
    exact: bool = False,
    check: bool = True,
    hazards: bool = True,
    max_steps: int | None = None,
    same_work: bool = False,
    executor: Executor | None = None,
    **launch: Any,
) -> "pandas.DataFrame":
    """Runs the product of the values in `vary`, whose keys are those of `--set`, and "gpu".

    For a kernel of your own, `launch` is what launch() takes for it, and `args` may be a function of a point.
    A point that cannot run has the reason in the column "error". If none can, that reason is raised.
    """
    points = _Points(vary or {"gpu": as_list(gpu)}, gpu)
    if not points:
        return table_of([])
    words = ["sweep", *simulation_flags(cache, exact, check, hazards, max_steps), *flags(same_work=same_work)]
    job = _job(words, workload, points, settings, launch)
    report = job.run() if executor is None else _spread(executor, job)
    return _table(report["runs"], lambda run: {**job.settings, **points.values(run["point"])})


def tune(
    workload: Any,
    vary: Vary | None = None,
    settings: Settings | None = None,
    *,
    require: str | Iterable[str] = (),
    max_bytes: int | str | None = None,
    max_error: float | None = None,
    simulations: int | None = None,
    gpu: Gpus = "rtx4090",
    cache: Cache = "cold",
    exact: bool = False,
    check: bool = True,
    hazards: bool = True,
    max_steps: int | None = None,
    same_work: bool = False,
    **launch: Any,
) -> "pandas.DataFrame":
    """As sweep(), with the best points of each GPU first. Without `vary`, it tries a workload's layouts."""
    points = _Points(vary or {}, gpu)
    if not points:
        return table_of([])
    words = ["tune", *simulation_flags(cache, exact, check, hazards, max_steps), *flags(same_work=same_work)]
    words += flags(
        require=as_list(require), max_bytes=max_bytes, max_error=max_error, simulations=simulations
    )
    report = _job(words, workload, points, settings, launch).run()
    keys, cases = report["sweep"]["keys"], len(report["sweep"]["cases"])

    def standing(run: Json) -> tuple[int, bool, float]:
        return run["point"] // cases, not run["tuning"]["within_limits"], run["time_us"] or math.inf

    def settings_of(run: Json) -> Settings:
        own = points.values(run["point"]) if vary else {key: run["parameters"].get(key) for key in keys}
        return {**(settings or {}), **own}

    if not any(run["tuning"]["within_limits"] for run in report["runs"]):
        warn("no point is within the limits")
    return _table(sorted(report["runs"], key=standing), settings_of)


def study(
    name: PathLike,
    settings: Settings | None = None,
    *,
    gpu: Gpus = (),
    cache: Cache | None = None,
    exact: bool = False,
    check: bool = True,
) -> "pandas.DataFrame":
    """A built-in study or a study's YAML file. Its own GPUs and caches hold unless others are given."""
    with temporary_files() as files:
        words = flags(set=as_assignments(files.in_settings(settings))) + simulation_flags(cache, exact, check)
        command = call(["study", *words, "--", os.fspath(name)], gpus=as_list(gpu), wants_html=False)
    return _table(
        json.loads(command.json())["runs"], lambda run: {"case": run.get("case"), **run["parameters"]}
    )
