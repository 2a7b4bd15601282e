"""Keeps on the CPU the tensors that a script asks PyTorch to put on the GPU."""

import contextlib
import importlib
import importlib.util
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch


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
            # Module.to() reads its arguments through the second.
            if function in (torch.Tensor.to, torch._C._nn._parse_to):
                arguments = [on_cpu(one) for one in arguments]
            named = {key: on_cpu(one) if key == "device" else one for key, one in (named or {}).items()}
            return function(*arguments, **named)

    return OnCpu()


@contextlib.contextmanager
def torch_on_cpu(name: str, properties: Mapping[str, int]) -> Iterator[None]:
    """Does nothing where there is no PyTorch."""
    if importlib.util.find_spec("torch") is None:
        yield
        return
    torch = importlib.import_module("torch")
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
            current_device=lambda: 0,
            get_device_name=lambda device=None: name,
            get_device_capability=lambda device=None: (major, minor),
            get_device_properties=lambda device=None: described,
        ),
    ):
        yield
