"""Runs CUDA kernels on the CPU, and reports what a GPU's memory hierarchy would make of them."""

import atexit
from typing import Any

from . import _environment, _native
from ._native import InputError, KernelFault
from ._result import HazardWarning, Report, Result
from ._run import launch, llm, replay, run
from ._simulate import simulate
from ._sweep import study, sweep, tune
from ._tools import command, compressibility, diff, explain

__all__ = [
    "HazardWarning",
    "InputError",
    "KernelFault",
    "Report",
    "Result",
    "command",
    "compressibility",
    "diff",
    "explain",
    "launch",
    "llm",
    "replay",
    "run",
    "simulate",
    "study",
    "sweep",
    "tune",
]
__version__ = _native.version

_environment.prefer_own_tools()
atexit.register(_native.stop_all)


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext memwarp` calls this."""
    from ._magic import memwarp

    shell.register_magic_function(memwarp, "line_cell")
