"""`%memwarp` and `%%memwarp`, for notebooks."""

import html
import importlib
import shlex

from . import _native
from ._result import Report
from ._tools import command

_JUDGING_FLAGS = ("--require", "--expect", "--each-lane")


def _as_html(report: Report, verdict: str) -> str:
    """The text comes first, for a notebook that is not trusted runs no scripts."""
    text = (
        f'<pre style="font-family:monospace;white-space:pre;overflow-x:auto">{html.escape(report.text)}</pre>'
    )
    color = "#d33" if report.failures else "#293"
    banner = f'<pre style="border-left:4px solid {color};padding-left:8px">{html.escape(verdict)}</pre>'
    frame = report._repr_html_()
    charts = f"<details><summary>The report with its charts</summary>{frame}</details>" if frame else ""
    return (banner if verdict else "") + text + charts


def memwarp(line: str, cell: str | None = None) -> None:
    """`%memwarp COMMAND ...` runs a command. `%%memwarp [COMMAND] FLAGS` runs the cell's kernel, with `run`
    unless it says `sweep` or `tune`. The flags may go on over lines that end in a backslash."""
    # The kernel's lines keep the numbers that they have in the cell.
    skipped = "\n"
    while cell is not None and line.endswith("\\"):
        more, _, cell = cell.partition("\n")
        line, skipped = line[:-1] + more.rstrip(), skipped + "\n"
    words = shlex.split(line)
    if cell is not None:
        name = words.pop(0) if words and words[0] in ("run", "sweep", "tune") else "run"
        words = [name, "cell.ptx" if ".entry" in cell and ".version" in cell else "cell.cu", *words]
    try:
        report = command(words, source=None if cell is None else skipped + cell)
    except (_native.InputError, _native.KernelFault) as error:
        # A traceback through this module would only hide the compiler's message.
        raise importlib.import_module("IPython.core.error").UsageError(str(error)) from None
    is_judged = any(word.startswith(_JUDGING_FLAGS) for word in words)
    verdict = "\n".join(f"Failed: {text}" for text in report.failures) or ("Passed." if is_judged else "")
    shown = {"text/plain": f"{verdict}\n{report.text}".lstrip(), "text/html": _as_html(report, verdict)}
    importlib.import_module("IPython.display").display(shown, raw=True)
