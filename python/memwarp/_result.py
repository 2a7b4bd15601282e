"""What a command gives back."""

import html
import json
import sys
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native

if TYPE_CHECKING:
    import pandas

_STALL_PREFIX, _STALL_SUFFIX = "smsp__warps_issue_stalled_", ".sum"


class HazardWarning(UserWarning):
    """A kernel has a race or the like, so its result may be wrong on a GPU even if it is right here."""


def warn(text: str, category: type[Warning] = UserWarning) -> None:
    """At the user's line. Python would show it only the first time there, as if the next run were clean."""
    caller = sys._getframe()
    while caller.f_back is not None and caller.f_globals.get("__package__") == __package__:
        caller = caller.f_back
    module = caller.f_globals.get("__name__", "<string>")
    warnings.warn_explicit(text, category, caller.f_code.co_filename, caller.f_lineno, module)


def table_of(rows: list[dict[str, Any]]) -> "pandas.DataFrame":
    """A field within a field is a column such as `logical_bytes.read`."""
    # It takes long to load, and the `memwarp` command has no use for it.
    import pandas

    return pandas.json_normalize(rows)


@dataclass(frozen=True, repr=False)
class Report:
    """`data` is the JSON report, and `text` and `html` are the others. `failures` are what did not hold."""

    data: dict[str, Any]
    text: str
    html: str
    failures: tuple[str, ...] = ()

    @staticmethod
    def of(command: _native.Command) -> "Report":
        failures = tuple(text for severity, text in command.messages() if severity != "warning")
        return Report(json.loads(command.json() or "{}"), command.text(), command.html(), failures)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str | None:
        page, style = html.escape(self.html), "width:100%;height:640px;border:0"
        return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="{style}"></iframe>' if page else None


class Result(Report):
    """One run. `data` is an entry of `runs` in the JSON report."""

    @staticmethod
    def of(command: _native.Command) -> "Result":
        report = Report.of(command)
        return Result(report.data["runs"][0], report.text, report.html, report.failures)

    @property
    def time_us(self) -> float:
        return float(self.data["time_us"])

    @property
    def time_range_us(self) -> tuple[float, float]:
        """Where the time on a real GPU lies, 9 times in 10."""
        return float(self.data["time_range"]["low_us"]), float(self.data["time_range"]["high_us"])

    @property
    def time_basis(self) -> str:
        """Whether the GPU was "measured", "inherited" its range from another, or was "changed"."""
        return str(self.data["time_range"]["basis"])

    @property
    def check(self) -> str:
        """One of "passed", "failed" and "none"."""
        return str(self.data["check"])

    @property
    def warnings(self) -> list[str]:
        return list(self.data["warnings"])

    @property
    def hazards(self) -> list[dict[str, Any]]:
        """Races and the like, which can make the result wrong on a GPU."""
        return list(self.data["hazards"])

    @property
    def advice(self) -> list[dict[str, Any]]:
        return list(self.data["advice"])

    @property
    def metrics(self) -> dict[str, float]:
        """Those of the longest launch, by Nsight Compute's names."""
        launches = self.data["launches"]
        return dict(max(launches, key=lambda launch: launch["time_us"])["metrics"]) if launches else {}

    def _rows_of(self, part: str) -> list[dict[str, Any]]:
        return [
            {"launch": number, "kernel": launch["kernel"], **row}
            for number, launch in enumerate(self.data["launches"])
            for row in launch[part]
        ]

    @property
    def launches(self) -> "pandas.DataFrame":
        """A row for each, with every metric."""
        parts = ("metrics", "buffers", "lines")
        return table_of(
            [
                {key: value for key, value in launch.items() if key not in parts} | launch["metrics"]
                for launch in self.data["launches"]
            ]
        )

    @property
    def buffers(self) -> "pandas.DataFrame":
        """A row for each buffer of each launch."""
        return table_of(self._rows_of("buffers"))

    @property
    def lines(self) -> "pandas.DataFrame":
        """A row for each source line of each launch, with the warps' cycles there and their main stall."""
        rows = []
        for line in self._rows_of("lines"):
            metrics = line["metrics"]
            cycles = {
                name.removeprefix(_STALL_PREFIX).removesuffix(_STALL_SUFFIX): value
                for name, value in metrics.items()
                if name.startswith(_STALL_PREFIX)
            }
            stalls = {"warp_cycles": sum(cycles.values()), "main_stall": max(cycles, key=cycles.__getitem__)}
            rows.append({key: value for key, value in line.items() if key != "metrics"} | stalls | metrics)
        return table_of(rows)


OneOrMore = TypeVar("OneOrMore", Result, list[Result])


def with_warnings(results: OneOrMore) -> OneOrMore:
    for result in results if isinstance(results, list) else [results]:
        if result.hazards:
            found = (f"{hazard['file']}:{hazard['line']}: {hazard['text']}" for hazard in result.hazards)
            warn("\n".join(found), HazardWarning)
        for text in result.warnings:
            warn(text)
        if result.check == "failed":
            warn(f"the output check failed: {result.data['check_message']}")
    return results
