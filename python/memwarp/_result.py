"""What a simulation gives back."""

import html
import json
from dataclasses import dataclass
from typing import Any


class HazardWarning(UserWarning):
    """A kernel has a race or the like, so its result may be wrong on a GPU even if it is right here."""


@dataclass(frozen=True, repr=False)
class Result:
    """One run. `data` is an entry of `runs` in the JSON report; `text` and `html` are the other reports."""

    data: dict[str, Any]
    text: str
    html: str

    @classmethod
    def from_reports(cls, reports: list[str]) -> "Result":
        return cls(json.loads(reports[0]), reports[1], reports[2])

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
        return dict(max(self.data["launches"], key=lambda launch: launch["time_us"])["metrics"])

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        page, style = html.escape(self.html), "width:100%;height:640px;border:0"
        return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="{style}"></iframe>'
