"""What became of a plan's points, and how that is said."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import plural
from infx_actions.measurements.points.defects import sentences
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.planned import PlannedPoint
from infx_actions.measurements.points.synthetic import synthetic_sentence

Reported = TypeVar("Reported", Measurement, EvalScore)


@dataclass(frozen=True, slots=True)
class LookAlikes:
    """Planned points that differ only in what their results do not state.

    They are counted as a group. Which result is whose is not known.
    """

    points: tuple[PlannedPoint, ...]
    sound_results: int

    def __str__(self) -> str:
        return (
            f"{len(self.points)} planned points look like `{self.points[0]}`, and share "
            f"{plural(self.sound_results, 'usable result')}. Which belongs to which is not known."
        )


@dataclass(frozen=True, slots=True)
class Coverage(Generic[Reported]):
    # `point` or `eval`.
    noun: str
    found: tuple[tuple[PlannedPoint, Reported], ...]
    # Points whose only results have defects.
    failed: tuple[tuple[PlannedPoint, Reported], ...]
    missing: tuple[PlannedPoint, ...]
    unplanned: tuple[Reported, ...]
    look_alikes: tuple[LookAlikes, ...]
    # Every result in its order, with the defects that the plan showed.
    results: tuple[Reported, ...]
    # Points whose results are not rows, so that nothing can be said of them.
    unchecked: tuple[PlannedPoint, ...] = ()
    # Every row of a search, with the one point that plans it. That is found if the search ended.
    probes: tuple[tuple[PlannedPoint, Reported], ...] = ()

    @property
    def planned(self) -> int:
        return len(self.found) + self.lacking

    @property
    def lacking(self) -> int:
        return len(self.missing) + len(self.failed)

    @property
    def complete(self) -> bool:
        return not self.lacking

    def sentence(self) -> str:
        counts = {
            "missing": len(self.missing),
            "failed": len(self.failed),
            "not planned": len(self.unplanned),
            "not checked": len(self.unchecked),
        }
        rest = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
        planned = plural(self.planned, f"planned {self.noun}")
        if made_up := sum(result.is_synthetic for _, result in self.found):
            return f"{len(self.found):,} of {planned} ran{rest}. {synthetic_sentence(made_up)}"
        return f"{len(self.found):,} of {planned} measured{rest}."

    def findings(self) -> Iterator[Finding]:
        noun, remedy = self.noun, "Read its job's log, and run the job again."
        searched = {point for point, _ in self.probes}
        for point in self.missing:
            message = f"The planned {noun} `{point}` has no result. {remedy}"
            if point in searched:
                message = f"The search up to `{point}` did not come to its end. {remedy}"
            yield Finding("missing-result", "error", "", 0, message, str(point), "no-result")
        for point, result in self.failed:
            message = f"The planned {noun} `{point}` failed: {sentences(result.defects)} {remedy}"
            cause = result.defects[0].cause
            yield Finding("failed-result", "error", "", 0, message, str(point), cause)
        for result in self.unplanned:
            message = (
                f"The result for `{result}` matches no planned {noun}. "
                "Check that the plan is this run's, and what the launcher records."
            )
            yield Finding("unplanned-result", "warning", "", 0, message, str(result))
        for group in self.look_alikes:
            level: Level = "warning" if group.sound_results < len(group.points) else "notice"
            yield Finding("ambiguous-result", level, "", 0, str(group), str(group.points[0]))
        if self.unchecked:
            message = f"{plural(len(self.unchecked), 'video point')} left no rows to check."
            yield Finding("unchecked-result", "notice", "", 0, message)

    def to_json(self) -> dict[str, Any]:
        return {
            "planned": self.planned,
            "measured": len(self.found),
            "missing": [str(point) for point in self.missing],
            "failed": [str(point) for point, _ in self.failed],
            "unplanned": [str(result) for result in self.unplanned],
            "unchecked": [str(point) for point in self.unchecked],
        }
