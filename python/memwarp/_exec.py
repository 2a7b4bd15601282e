"""Runs the script of `memwarp exec SCRIPT.py`."""

import os
import runpy
import sys
from pathlib import Path

from . import _native
from ._device import Device
from ._simulate import in_place_of_gpu


def main() -> None:
    device = Device(_native.ProgramRequest.load(os.environ["MEMWARP_EXEC_REQUEST"]))
    del sys.argv[0]
    script = Path(sys.argv[0]).resolve()
    sys.path[0] = str(script.parent)
    try:
        with in_place_of_gpu(device):
            runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        device.native.finish()


if __name__ == "__main__":
    main()
