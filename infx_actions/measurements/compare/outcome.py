"""The answer of a whole comparison: its status, and the points that would settle it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from infx_actions.core.findings import Finding
from infx_actions.core.text import plural
from infx_actions.measurements.compare.capacity import CapacityChange
from infx_actions.measurements.compare.curves import CurveComparison
from infx_actions.measurements.compare.moves import DIRECTIONS, Direction
from infx_actions.measurements.compare.pairs import ambiguity_findings
from infx_actions.measurements.compare.scores import ScoreComparison
from infx_actions.measurements.points.measurement import Measurement

Status = Literal["PASS", "WARN", "FAIL", "N/A"]


@dataclass(frozen=True, slots=True)
class BaselineComparison:
    """The verdicts on a run's curves and scores.

    Curves and scores each stand in the order of `DIRECTIONS`.
    """

    curves: Sequence[CurveComparison]
    scores: Sequence[ScoreComparison]
    fail_on_regression: bool = False
    # The benchmark rows that were compared, in the order in which they were given.
    rows: Sequence[Measurement] = ()
    # Whether there was any earlier result, even one that fits none of these.
    has_baseline: bool = True

    @property
    def capacities(self) -> list[CapacityChange]:
        return [each for curve in self.curves for each in curve.capacities]

    @property
    def regressions(self) -> list[CurveComparison | ScoreComparison]:
        """All that got worse, or may have."""
        everything: list[CurveComparison | ScoreComparison] = [*self.curves, *self.scores]
        return [each for each in everything if each.direction in ("worse", "mixed", "unclear")]

    @property
    def status(self) -> Status:
        if any("confirmed" in curve.verdicts for curve in self.curves):
            return "FAIL"
        if self.regressions:
            return "WARN"
        directions = {each.direction for each in self.curves} | {s.direction for s in self.scores}
        return "PASS" if directions - {"not compared"} else "N/A"

    @property
    def blocks(self) -> bool:
        """Whether a command exits 1: for a confirmed loss, and behind the gate for a suspicion."""
        return self.status == "FAIL" or (self.status == "WARN" and self.fail_on_regression)

    @property
    def measure_again(self) -> list[Measurement]:
        """The points whose repeat would settle the status, those of the worst curves first."""
        if self.status != "WARN":
            return []
        return [result for curve in self.curves for result in curve.measure_again]

    @property
    def sentence(self) -> str:
        if self.status == "N/A":
            return self._why_not_compared()
        parts = [
            self._certainty(),
            _tally("curve", [curve.direction for curve in self.curves]),
            _tally("eval score", [score.direction for score in self.scores]),
        ]
        return " ".join(filter(None, parts))

    def _why_not_compared(self) -> str:
        if any(curve.is_synthetic for curve in self.curves):
            return "The numbers are made up, so they are not compared."
        if not (self.curves or self.scores):
            return "Nothing was measured, so nothing is compared."
        if unlike := next((reason for curve in self.curves for reason in curve.unlike), ""):
            return f"Nothing is compared: the baseline {unlike}."
        if not self.has_baseline:
            return "There is no baseline: no earlier results were given or recorded."
        return "There is no baseline for these results: no earlier one has the same labels."

    def _certainty(self) -> str:
        found = {verdict for curve in self.curves for verdict in curve.verdicts}
        again = len(self.measure_again)
        remedy = f" Measure {plural(again, 'point')} again to settle it." if again else ""
        if "confirmed" in found:
            return "A loss is confirmed: it repeated."
        if "suspected" in found:
            return f"A loss is suspected.{remedy}"
        if "noisy" in found:
            return f"The measurements are too noisy to tell.{remedy}"
        if "early" in found:
            return "There were too few pairs of turns to tell."
        return "A suspected loss did not repeat." if "cleared" in found else ""

    def findings(self) -> Iterator[Finding]:
        yield from ambiguity_findings(point.pair for curve in self.curves for point in curve.points)
        yield from ambiguity_findings(score.pair for score in self.scores)

    def to_json(self) -> dict[str, Any]:
        again = set(self.measure_again)
        return {
            "status": self.status,
            "reason": self.sentence,
            "measure-again": [place for place, row in enumerate(self.rows) if row in again],
            "capacities": [each.to_json() for each in self.capacities],
            "curves": [curve.to_json() for curve in self.curves],
            "scores": [score.to_json() for score in self.scores],
        }


def _tally(noun: str, directions: Sequence[Direction]) -> str:
    counts = (f"{directions.count(each):,} {each}" for each in DIRECTIONS if each in directions)
    return f"Of {plural(len(directions), noun)}: {', '.join(counts)}." if directions else ""
