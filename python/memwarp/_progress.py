"""A bar for work that takes a while, at a terminal or in a notebook."""

import importlib
import sys
import threading
import time
from collections.abc import Callable

_PATIENCE_S = 0.5


def _line_of_display() -> Callable[[str], None] | None:
    """Each text replaces the last. None where nobody is watching."""
    if threading.current_thread() is not threading.main_thread():
        return None
    if "ipykernel" in sys.modules:
        handle = importlib.import_module("IPython.display").display(
            {"text/plain": ""}, raw=True, display_id=True
        )
        return lambda text: handle and handle.update({"text/plain": text}, raw=True)
    if sys.stderr is not None and sys.stderr.isatty():
        return lambda text: print(end=f"\r\033[K{text}", file=sys.stderr, flush=True)
    return None


def wait_until(step: Callable[[], float | None]) -> None:
    """`step` waits a moment, and gives the share that is done, or None at the end. Python handles signals
    between the steps."""
    due, show = time.monotonic() + _PATIENCE_S, None
    try:
        while (share := step()) is not None:
            if time.monotonic() >= due and (show := show or _line_of_display()):
                show(f"simulating [{'#' * int(40 * share):<40}] {share:4.0%}")
                due = time.monotonic() + 0.2
    finally:
        if show:
            show("")
