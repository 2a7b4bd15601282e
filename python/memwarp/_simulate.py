"""Triton's kernels, from their own Python."""

import contextlib
from collections.abc import Iterator, Mapping
from types import TracebackType

from . import _native
from ._device import Device
from ._result import Result
from ._run import Cache, PathLike, make_request, with_warnings


@contextlib.contextmanager
def in_place_of_gpu(device: Device) -> Iterator[None]:
    # They need unittest.mock, which is slow to import for those who never use Triton.
    from ._torch import torch_on_cpu
    from ._triton import triton_on

    with torch_on_cpu(device.request.gpu, device.native.properties()), triton_on(device):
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
            return Result.from_reports(self._device.native.reports())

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
    request = make_request(gpu, settings or {}, cache, exact=exact, hazards=hazards, max_steps=max_steps)
    return Simulation(_native.ProgramRequest("triton", request))
