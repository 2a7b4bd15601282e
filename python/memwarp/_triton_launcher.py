"""Turns Triton's call of a compiled kernel into a launch."""

import contextlib
import functools
import importlib
import math
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from . import _native
from ._device import Device

_FORMATS = {
    **{"i1": "b", "i8": "b", "i16": "h", "i32": "i", "i64": "q"},
    **{"u1": "B", "u8": "B", "u16": "H", "u32": "I", "u64": "Q"},
    **{"fp16": "e", "fp32": "f", "f32": "f", "fp64": "d"},
}


def _scalar(kind: str, value: Any) -> bytes:
    return struct.pack("f", value)[2:] if kind == "bf16" else struct.pack(_FORMATS[kind], value)


def _descriptor(name: str, descriptor: Any, layout: dict[str, Any] | None, device: Device) -> list[bytes]:
    """With no `layout`, the GPU has no TMA and the kernel takes the descriptor apart."""
    address = device.address_of(name, descriptor.base)
    shape, strides = list(descriptor.shape), list(descriptor.strides)
    # A Triton that has no such option passes no switch for it.
    options = {
        key: getattr(descriptor, key) for key in ("padding", "round_f32_to_tf32") if hasattr(descriptor, key)
    }
    fills_with_nan, rounds = options.get("padding") == "nan", options.get("round_f32_to_tf32")
    after = [*(_scalar("i32", size) for size in shape), *(_scalar("i64", stride) for stride in strides)]
    if layout is None:
        switches = (_scalar("i1", is_on) for is_on in (fills_with_nan, rounds)[: len(options)])
        return [*(_scalar("i64", number) for number in (address, *shape, *strides)), *switches, *after]
    if layout["fp4_padded"] or layout.get("is_im2col") or rounds:
        raise _native.InputError(f"{name}: descriptors that pad fp4, round to tf32 or use im2col do not run")
    element_bytes = layout["elem_size"]
    tensor_map = _native.tensor_map(
        address,
        shape[::-1],
        [stride * element_bytes for stride in strides[-2::-1]],
        layout["block_size"][::-1],
        element_bytes,
        layout["swizzle"],
        fills_with_nan,
    )
    return [tensor_map, *after]


def _parameters(name: str, kind: Any, value: Any, layouts: Iterator[Any], device: Device) -> list[bytes]:
    """Those that one argument becomes."""
    if isinstance(kind, tuple):
        parts = enumerate(zip(kind, value, strict=True))
        return [data for at, part in parts for data in _parameters(f"{name}[{at}]", *part, layouts, device)]
    if kind == "constexpr":
        return []
    if kind.startswith("tensordesc"):
        return _descriptor(name, value, next(layouts, None), device)
    if kind.startswith("*"):
        return [_scalar("u64", 0 if value is None else device.address_of(name, value))]
    return [_scalar(kind, device.translated(name, value) if kind in ("i64", "u64") else value)]


def _scratch(blocks: int, metadata: Any) -> Any:
    """From the script's own allocator, as on a GPU. None if the kernel needs none."""
    if getattr(metadata, "profile_scratch_size", 0):
        raise _native.InputError(f"{metadata.name} is instrumented for a profiler, which does not run")
    if not metadata.global_scratch_size:
        return None
    allocator = importlib.import_module("triton.runtime._allocation")._allocator
    allocate = allocator.get() if hasattr(allocator, "get") else allocator
    return allocate(blocks * metadata.global_scratch_size, metadata.global_scratch_align, 0)


@functools.cache
def _read_ptx(key: str, name: str) -> str:
    """Triton makes a launcher anew at each launch of a kernel that has no module."""
    cache = importlib.import_module("triton.runtime.cache").get_cache_manager(key)
    return Path(cache.get_file(f"{name[:150]}.ptx")).read_text()


class Launcher:
    """Triton keeps it from one simulation to the next, so it asks for the device at each launch."""

    def __init__(self, source: Any, metadata: Any, current_device: Callable[[], Device]) -> None:
        self.ptx = _read_ptx(metadata.hash, source.name)
        self._signature = source.signature
        self._metadata = metadata
        self._current_device = current_device

    def __call__(self, *call: Any) -> None:
        grid, (described, on_enter, on_exit), arguments = call[:3], call[6:9], call[9:]
        if 0 in grid:
            return
        metadata, device = self._metadata, self._current_device()
        layouts = iter(metadata.tensordesc_meta or ())
        if on_enter is not None:
            on_enter(described)
        with device.lock, contextlib.ExitStack() as tables:
            kernel = device.kernel(self.ptx, metadata.name)
            device.forget_freed_tensors()
            given = [
                (str(name), *rest)
                for name, *rest in zip(self._signature, self._signature.values(), arguments, strict=True)
            ]
            parameters = [
                (one[0], data)
                for one in given
                for data in _parameters(one[0], one[1], one[2], layouts, device)
            ]
            for name, kind, value in given:
                if kind in ("*i64", "*u64") and value is not None:
                    tables.enter_context(device.with_device_addresses(name, value))
            blocks = [grid[0] * metadata.num_ctas, grid[1], grid[2]]
            # Triton appends pointers of its own. The first is to where kernels make their descriptors.
            scratch = _scratch(math.prod(blocks), metadata)
            hidden = [0 if scratch is None else device.address_of("scratch", scratch), 0]
            parameters += [("scratch", _scalar("u64", one)) for one in hidden][
                : kernel.parameter_count - len(parameters)
            ]
            threads = metadata.num_warps * metadata.target.warp_size
            device.launch(kernel, blocks, threads, metadata.num_ctas, metadata.shared, parameters)
        if on_exit is not None:
            on_exit(described)
