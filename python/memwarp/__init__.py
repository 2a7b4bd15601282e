"""Runs CUDA kernels on the CPU, and reports what a GPU's memory hierarchy would make of them."""

import atexit

from . import _native, _toolkit
from ._launch import launch
from ._native import InputError, KernelFault
from ._result import HazardWarning, Result
from ._run import run
from ._simulate import simulate
from ._sweep import sweep

__all__ = ["HazardWarning", "InputError", "KernelFault", "Result", "launch", "run", "simulate", "sweep"]
__version__ = _native.version

_toolkit.prefer_wheels()
atexit.register(_native.stop_all)
