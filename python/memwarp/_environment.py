"""Tells the C++ side of this Python, and of the CUDA toolkit that pip installs beside this package."""

import os
import sys
from pathlib import Path


def prefer_own_tools() -> None:
    """Leaves those that the user has named as they are."""
    os.environ.setdefault("MEMWARP_PYTHON", sys.executable)
    for folder in sys.path:
        home = Path(folder).absolute() / "nvidia" / "cu13"
        if (home / "bin" / "ptxas").exists() and (home / "lib" / "libnvrtc.so.13").exists():
            os.environ.setdefault("MEMWARP_CUDA_HOME", str(home))
            return
