"""Keeps on the CPU the tensors that a script asks PyTorch to put on the GPU."""

import contextlib
import importlib
import importlib.util
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from ._device import Device, exposed_storages


class _Stream(contextlib.nullcontext[None]):
    """All work is done at once, so there is nothing to wait for."""

    cuda_stream = 0

    def __init__(self, *arguments: object, **named: object) -> None:
        super().__init__()

    def synchronize(self, other: object = None) -> None:
        pass

    def query(self) -> bool:
        return True

    wait_stream = wait_event = synchronize


def _event_type(device: Device) -> type:
    class Event(_Stream):
        def record(self, stream: object = None) -> None:
            self.time_us = device.native.clock_us()

        def elapsed_time(self, end: "Event") -> float:
            return (end.time_us - self.time_us) / 1000

        wait = _Stream.synchronize

    return Event


def _mode_of(torch: Any) -> Any:
    def on_cpu(value: Any) -> Any:
        is_cuda = isinstance(value, str | torch.device) and str(value).partition(":")[0] == "cuda"
        return "cpu" if is_cuda else value

    class OnCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(
            self, function: Any, types: Any, arguments: Any = (), named: Any = None
        ) -> Any:
            if function is torch.Tensor.cuda:
                return arguments[0]
            if getattr(function, "__self__", None) is torch.Tensor.is_cuda:
                return True
            if function is torch.Tensor.data_ptr:
                storage = arguments[0].untyped_storage()
                exposed_storages[storage.data_ptr()] = storage
            # Module.to() reads its arguments through the second.
            if function in (torch.Tensor.to, torch._C._nn._parse_to):
                arguments = [on_cpu(one) for one in arguments]
            named = {key: on_cpu(one) if key == "device" else one for key, one in (named or {}).items()}
            return function(*arguments, **named)

    return OnCpu()


@contextlib.contextmanager
def torch_on_cpu(device: Device) -> Iterator[None]:
    """Does nothing where there is no PyTorch."""
    if importlib.util.find_spec("torch") is None:
        yield
        return
    torch = importlib.import_module("torch")
    name, properties = device.request.gpu, device.native.properties()
    major, minor = divmod(properties["architecture"], 10)
    described = SimpleNamespace(
        name=name,
        major=major,
        minor=minor,
        multi_processor_count=properties["multiprocessor_count"],
        max_threads_per_multi_processor=properties["max_threads_per_sm"],
        regs_per_multiprocessor=properties["max_num_regs"],
        shared_memory_per_block_optin=properties["max_shared_mem"],
        warp_size=properties["warpSize"],
        total_memory=properties["total_memory"],
        L2_cache_size=properties["l2_bytes"],
    )
    with (
        _mode_of(torch),
        patch.multiple(
            torch.cuda,
            synchronize=lambda device=None: None,
            is_available=lambda: True,
            is_bf16_supported=lambda including_emulation=True: True,
            is_current_stream_capturing=lambda: False,
            device_count=lambda: 1,
            current_device=lambda: 0,
            set_device=lambda device: None,
            Event=_event_type(device),
            device=_Stream,
            Stream=_Stream,
            stream=_Stream,
            current_stream=_Stream,
            default_stream=_Stream,
            get_device_name=lambda device=None: name,
            get_device_capability=lambda device=None: (major, minor),
            get_device_properties=lambda device=None: described,
        ),
    ):
        yield
