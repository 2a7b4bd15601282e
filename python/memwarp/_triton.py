"""Triton's driver for a simulated GPU."""

import contextlib
import importlib
import math
import sys
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any, NoReturn
from unittest.mock import patch

from . import _native
from ._device import Device
from ._triton_launcher import Launcher

# The drivers that are in use, the innermost last.
_drivers: list["Driver"] = []
# Triton keeps its kernels by a device's number, so each kind of GPU has its own, far from those of real ones.
_numbers: dict[tuple[int, ...], int] = {}
_FIRST_NUMBER = 1000


def _current_device() -> Device:
    if not _drivers:
        raise _native.InputError("this kernel was compiled for a simulated GPU, and runs only in simulate()")
    return _drivers[-1].device


def _do_bench(
    call: Callable[[], object],
    warmup: object = None,
    rep: object = None,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> float | list[float]:
    """One call is enough, for a simulation repeats. Its launches stay out of the report."""
    for tensor in grad_to_none or ():
        tensor.grad = None
    trial = Device(_current_device().request.for_trials())
    with patch.object(_drivers[-1], "device", trial):
        call()
    milliseconds = trial.native.clock_us() / 1000
    if milliseconds == 0:
        warnings.warn("this launched no Triton kernel, so it has no simulated time", stacklevel=2)
        milliseconds = math.nan
    if quantiles is not None:
        return milliseconds if len(quantiles) == 1 else [milliseconds] * len(quantiles)
    return [milliseconds] if return_mode == "all" else milliseconds


def _do_bench_graph(call: Callable[[], object], rep: object = None, *more: Any, **named: Any) -> Any:
    return _do_bench(call, None, rep, *more, **named)


class Driver:
    """It is its own `utils`. A stream is a number that nothing reads."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.utils = self
        self._properties = device.native.properties()
        self._number = _numbers.setdefault(tuple(self._properties.values()), _FIRST_NUMBER + len(_numbers))
        self._latest_ptx = ""

    def get_current_target(self) -> Any:
        target = importlib.import_module("triton.backends.compiler").GPUTarget
        return target("cuda", self._properties["architecture"], self._properties["warpSize"])

    def get_current_device(self) -> int:
        return self._number

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_device_capability(self, device: object = None) -> tuple[int, int]:
        return divmod(self._properties["architecture"], 10)

    def get_device_properties(self, device: object = None) -> dict[str, int]:
        return dict(self._properties)

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cpu")

    def get_benchmarker(self) -> Callable[..., Any]:
        return _do_bench

    def get_device_interface(self) -> NoReturn:
        raise _native.InputError("only triton.testing.do_bench and torch.cuda.Event can time a simulated GPU")

    def launcher_cls(self, source: Any, metadata: Any) -> Launcher:
        launcher = Launcher(source, metadata, _current_device)
        self._latest_ptx = launcher.ptx
        return launcher

    def load_binary(self, name: str, *_: object) -> tuple[object, None, int, int, int]:
        """Follows launcher_cls(). With no module, Triton has nothing to unload through another driver."""
        kernel = self.device.kernel(self._latest_ptx, name)
        warp_size = self._properties["warpSize"]
        warps = self._properties["max_num_regs"] // (math.ceil(max(kernel.registers, 1) / 8) * 8 * warp_size)
        return None, None, kernel.registers, kernel.stack_bytes // 4, min(warps * warp_size, 1024)


@contextlib.contextmanager
def _own_choices(autotuner: Any) -> Iterator[None]:
    """An autotuner's memory, and its files, would carry a choice from one GPU to another."""
    choices: weakref.WeakKeyDictionary[Any, dict[Any, Any]] = weakref.WeakKeyDictionary()
    run = autotuner.run

    def run_apart(tuner: Any, *arguments: Any, **named: Any) -> Any:
        kept = tuner.cache, tuner.cache_results
        tuner.cache, tuner.cache_results = choices.setdefault(tuner, {}), False
        try:
            return original(tuner, *arguments, **named)
        finally:
            tuner.cache, tuner.cache_results = kept

    # Within another simulation, `run` is that one's.
    original = run_apart.__dict__["original"] = getattr(run, "original", run)
    with patch.object(autotuner, "run", run_apart):
        yield


@contextlib.contextmanager
def _replaced_everywhere(owner: ModuleType, name: str, replacement: object) -> Iterator[None]:
    """Also in the modules that have imported it by name."""
    original = getattr(owner, name)
    with contextlib.ExitStack() as stack:
        for module in list(sys.modules.values()):
            if type(module) is ModuleType and vars(module).get(name) is original:
                stack.enter_context(patch.object(module, name, replacement))
        yield


@contextlib.contextmanager
def triton_on(device: Device) -> Iterator[None]:
    try:
        triton, testing = (importlib.import_module(name) for name in ("triton", "triton.testing"))
    except ModuleNotFoundError as error:
        raise _native.InputError(f"Triton is needed, and this Python has {str(error).lower()}") from None
    driver = Driver(device)
    with (
        patch.dict(vars(triton.runtime.driver)),
        _replaced_everywhere(testing, "do_bench", _do_bench),
        _replaced_everywhere(testing, "do_bench_cudagraph", _do_bench_graph),
        _own_choices(triton.runtime.Autotuner),
    ):
        triton.runtime.driver.set_active(driver)
        _drivers.append(driver)
        try:
            yield
        finally:
            _drivers.pop()
