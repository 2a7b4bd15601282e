"""Triton's kernels, from their own Python."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from types import TracebackType

from . import _native
from ._command import PathLike, as_assignments
from ._device import Device
from ._result import Result, with_warnings
from ._run import Cache, is_warm, step_limit


@contextlib.contextmanager
def in_place_of_gpu(device: Device) -> Iterator[None]:
    # They need unittest.mock, which is slow to import for those who never use Triton.
    from ._torch import torch_on_cpu
    from ._triton import triton_on

    with torch_on_cpu(device), triton_on(device):
        yield


class Simulation:
    """Within its `with` block, Triton's kernels run on the simulated GPU."""

    def __init__(self, request: _native.ProgramRequest) -> None:
        self._device = Device(request)
        self._stack = contextlib.ExitStack()

    @property
    def result(self) -> Result:
        """Of all the launches so far, but for the trials of autotune and do_bench."""
        with self._device.lock:
            data, text, html = self._device.native.reports()
        return Result(json.loads(data)["runs"][0], text, html)

    def __enter__(self) -> "Simulation":
        self._stack.enter_context(in_place_of_gpu(self._device))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._stack.close()
        if error is None:
            with_warnings(self.result)


def simulate(
    gpu: PathLike = "rtx4090",
    *,
    settings: Mapping[str, object] | None = None,
    cache: Cache = "cold",
    exact: bool = False,
    hazards: bool = True,
    max_steps: int | None = None,
) -> Simulation:
    """For a `with` block in which Triton's kernels run on this GPU, and on tensors of the CPU."""
    return Simulation(
        _native.ProgramRequest.make(
            os.fspath(gpu),
            as_assignments(settings),
            warm=is_warm(cache),
            exact=bool(exact),
            hazards=bool(hazards),
            max_steps=step_limit(max_steps),
        )
    )
