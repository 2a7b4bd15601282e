"""Single runs: of a workload, a kernel on arrays, a trace or a language model."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._arrays import StagedArrays
from ._command import Gpus, PathLike, as_assignments, as_list, call, flags, whole_number
from ._kernel import Arguments, Kernel, Shape
from ._result import Report, Result, with_warnings
from ._tensors import temporary_files

Cache = Literal["cold", "warm"]
Settings = Mapping[str, object]
# A Result, or for a list of GPUs a list of them.
Results = Any


def is_warm(cache: Cache) -> bool:
    if cache not in ("cold", "warm"):
        raise _native.InputError(f"cache is {cache!r}, but must be 'cold' or 'warm'")
    return cache == "warm"


def step_limit(max_steps: int | None) -> int | None:
    return None if max_steps is None else whole_number("max_steps", max_steps, 1, 64)


def simulation_flags(
    cache: Cache | None, exact: bool, check: bool = True, hazards: bool = True, max_steps: int | None = None
) -> list[str]:
    return flags(
        cache=cache and ("warm" if is_warm(cache) else "cold"),
        exact=bool(exact),
        no_check=not check,
        no_hazards=not hazards,
        max_steps=step_limit(max_steps),
    )


def _on_each(gpu: Gpus, run_on: Callable[[PathLike], _native.Command]) -> Results:
    results = [Result.of(run_on(one)) for one in as_list(gpu)]
    return results[0] if isinstance(gpu, str | os.PathLike) else results


def _of_subject(
    name: str, subject: PathLike, settings: Settings | None, gpu: Gpus, words: list[str]
) -> Results:
    with temporary_files() as files:
        words = [
            name,
            *words,
            *flags(set=as_assignments(files.in_settings(settings))),
            "--",
            os.fspath(subject),
        ]
        return with_warnings(_on_each(gpu, lambda one: call(words, gpus=[one])))


def run(
    workload: PathLike,
    settings: Settings | None = None,
    *,
    gpu: Gpus = "rtx4090",
    cache: Cache = "cold",
    exact: bool = False,
    check: bool = True,
    hazards: bool = True,
    advice: bool = True,
    max_steps: int | None = None,
) -> Results:
    """Simulates a built-in workload or a workload YAML. `settings` holds what `--set` takes."""
    words = simulation_flags(cache, exact, check, hazards, max_steps) + flags(no_advice=not advice)
    return _of_subject("run", workload, settings, gpu, words)


def replay(
    trace: PathLike,
    settings: Settings | None = None,
    *,
    gpu: Gpus = "rtx4090",
    cache: Cache = "cold",
    exact: bool = False,
) -> Results:
    """Simulates a stored trace, of Memwarp or another tool."""
    return _of_subject("replay", trace, settings, gpu, simulation_flags(cache, exact))


def llm(
    config: PathLike | Mapping[str, Any],
    settings: Settings | None = None,
    *,
    gpu: Gpus = "rtx4090",
    exact: bool = False,
    vary: Mapping[str, Sequence[object]] | None = None,
) -> Results:
    """Tokens per second of a model, from its folder, its GGUF file, or its config as a file or a dict.

    `vary` has values to compare for any of the settings, such as `{"format": ["fp16", "q4_k"]}`.
    There is then a result for each GPU and value, and each one's text compares them all.
    """
    axes = [f"--vary={key}={','.join(map(str, values))}" for key, values in (vary or {}).items()]
    with temporary_files() as files:
        path = files.of_json(dict(config)) if isinstance(config, Mapping) else config
        words = simulation_flags(None, exact)
        if not axes:
            return _of_subject("llm", path, settings, gpu, words)
        words += flags(set=as_assignments(settings or {}))
        report = Report.of(call(["llm", *words, *axes, "--", os.fspath(path)], gpus=as_list(gpu)))
        runs = report.data["runs"]
        return with_warnings([Result(run, report.text, report.html, report.failures) for run in runs])


def launch(
    source: Any,
    args: Arguments,
    *,
    grid: Shape,
    block: Shape,
    kernel: str = "",
    shared: int | str = 0,
    cluster: Shape | None = None,
    defines: Settings | None = None,
    include: Sequence[PathLike] = (),
    expect: Mapping[str, Any] | None = None,
    tolerance: float | None = None,
    gpu: Gpus = "rtx4090",
    settings: Settings | None = None,
    cache: Cache = "cold",
    exact: bool = False,
    hazards: bool = True,
    advice: bool = True,
    max_steps: int | None = None,
) -> Results:
    """Runs a kernel, from CUDA or PTX text, a file or a CuPy RawKernel, and leaves its results in the arrays.

    `args` is a tuple, or a dict in which an entry that has no parameter's name takes the first that is left.
    An array is seen in C order, and None as null.
    """
    own = Kernel(source, args, grid, block, kernel, shared, cluster, defines, include, expect, tolerance)
    latest: list[StagedArrays] = []

    def arguments(_: int) -> _native.Arguments:
        given, staged = own.stage(settings or {}, wants_results=True)
        latest[:] = [staged]
        return given

    with temporary_files() as files:
        words = ["run", *own.words(files), *simulation_flags(cache, exact, True, hazards, max_steps)]
        words += [*flags(no_advice=not advice, set=as_assignments(settings)), "--", own.file]
        results = _on_each(gpu, lambda one: call(words, gpus=[one], source=own.text, arguments=arguments))
    for staged in latest:
        staged.write_back()
    return with_warnings(results)
