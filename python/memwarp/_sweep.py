"""Many runs, here or on other machines, as a table."""

import itertools
import json
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from . import _native
from ._result import Result
from ._run import Cache, PathLike, as_texts, make_request, wait_for, warn_of_hazards

if TYPE_CHECKING:
    import pandas

Settings = dict[str, object]
Row = dict[str, Any]


class Executor(Protocol):
    """A `concurrent.futures` executor or a Dask client."""

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Any: ...


def _row(settings: Settings, run: dict[str, Any]) -> Row:
    if "error" in run:
        return {"gpu": run["gpu"], **settings, "error": run["error"]}
    result = Result(run, "", "")
    figures = {key: value for key, value in run.items() if type(value) in (int, float) and key != "point"}
    figures["hazard_count"] = len(result.hazards) if run["hazards_searched"] else math.nan
    figures["time_low_us"], figures["time_high_us"] = result.time_range_us
    figures["tie_share"] = run["time_range"]["tie_share"]
    notes = {"time_basis": result.time_basis, "check": result.check}
    notes |= {"warnings": "; ".join(result.warnings), "error": ""}
    return {"gpu": run["gpu"], **settings, **figures, **notes, **result.metrics}


def _run_points(
    workload: str,
    request: Callable[[], _native.Request],
    gpu: str,
    points: list[Settings],
    stop: threading.Event | None = None,
    is_share: bool = False,
) -> list[Row]:
    try:
        task = _native.start_sweep(workload, [as_texts(point) for point in points], request(), is_share)
        runs = [json.loads(report) for report in wait_for(task, stop)]
    except (_native.InputError, _native.KernelFault) as error:
        runs = [{"gpu": gpu, "error": str(error)}] * len(points)
    return list(map(_row, points, runs))


def _spread(executor: Executor, run_points: Callable[..., list[Row]], points: list[Settings]) -> list[Row]:
    stop = threading.Event()
    # An event cannot be sent to another process.
    share = partial(
        run_points, stop=stop if isinstance(executor, ThreadPoolExecutor) else None, is_share=True
    )
    futures, rows = [], []
    try:
        for point in points:
            futures.append(executor.submit(share, [point]))
        for future in futures:
            # A wait without end would miss a Ctrl-C that came just before it, or to another thread.
            while not future.done():
                time.sleep(0.01)
            rows += future.result()
    except BaseException:
        stop.set()
        for future in futures:
            future.cancel()
        raise
    return rows


def sweep(
    workload: PathLike,
    vary: Mapping[str, Iterable[object]],
    settings: Mapping[str, object] | None = None,
    *,
    gpu: PathLike = "rtx4090",
    cache: Cache = "cold",
    exact: bool = False,
    check: bool = True,
    hazards: bool = True,
    executor: Executor | None = None,
) -> "pandas.DataFrame":
    """Runs the product of the values in `vary`, whose keys are those of `--set`, and "gpu".

    A point that cannot run has the reason in the column "error". If none can, that reason is raised.
    """
    # It takes long to load, and the `memwarp` command has no use for it.
    import pandas

    axes = [[values] if isinstance(values, str) else list(values) for values in vary.values()]
    points = [
        {**(settings or {}), **dict(zip(vary, values, strict=True))} for values in itertools.product(*axes)
    ]
    request = partial(make_request, gpu, {}, cache, exact=exact, check=check, hazards=hazards)
    run_points = partial(_run_points, os.fspath(workload), request, os.fspath(gpu))
    rows = run_points(points) if executor is None else _spread(executor, run_points, points)
    if rows and all(row["error"] for row in rows):
        raise _native.InputError(rows[0]["error"])
    if racing := sum(row.get("hazard_count", 0) > 0 for row in rows):
        warn_of_hazards(f"{racing} of {len(rows)} points have hazards; see the column 'hazard_count'", 1)
    return pandas.DataFrame(rows)
