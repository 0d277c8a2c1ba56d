"""Which planned points have a result: the matching that evals and benchmarks share."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from infx_actions.core.findings import Finding
from infx_actions.core.text import plural
from infx_actions.evals.traits import describe, planned_traits, result_traits
from infx_actions.evals.values import text
from infx_actions.matrix.rows import FINGERPRINT, Row, shape


@dataclass(frozen=True, slots=True)
class Point:
    """One concurrency of a planned row."""

    row: Row
    conc: int
    suite: str = ""

    def __str__(self) -> str:
        return f"{describe(planned_traits(self.row, self.conc))} {self.suite}".rstrip()


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one job measured at one concurrency. `failure` says why it is of no use."""

    row: Row
    failure: str = ""


@dataclass(frozen=True, slots=True)
class Coverage:
    found: tuple[tuple[Point, Row], ...]
    missing: tuple[Point, ...]
    # Points whose only results are of no use, with the reason.
    failed: tuple[tuple[Point, str], ...]
    unplanned: tuple[Row, ...]
    # Points whose results are not rows, so that nothing can be said of them.
    unchecked: tuple[Point, ...] = ()

    @property
    def planned(self) -> int:
        return len(self.found) + self.lacking

    @property
    def lacking(self) -> int:
        return len(self.missing) + len(self.failed)

    @property
    def complete(self) -> bool:
        return not self.lacking

    def sentence(self, noun: str) -> str:
        counts = {
            "missing": self.missing,
            "failed": self.failed,
            "not planned": self.unplanned,
            "not checked": self.unchecked,
        }
        rest = "".join(f", {len(items):,} {name}" for name, items in counts.items() if items)
        return f"{len(self.found):,} of {plural(self.planned, f'planned {noun}')} measured{rest}."

    def findings(self, noun: str) -> list[Finding]:
        remedy = "Read its job's log, and run the job again."
        errors = [
            *(("missing-result", f"`{point}` has no result") for point in self.missing),
            *(("failed-result", f"`{point}` failed: {why}") for point, why in self.failed),
        ]
        findings = [
            Finding(rule, "error", "", 0, f"The planned {noun} {cause.rstrip('.')}. {remedy}")
            for rule, cause in errors
        ]
        for row in self.unplanned:
            message = (
                f"The result for `{describe(result_traits(row))}` matches no planned {noun}. "
                "Check that the plan is this run's, and what the launcher records."
            )
            findings.append(Finding("unplanned-result", "warning", "", 0, message))
        if self.unchecked:
            message = f"{plural(len(self.unchecked), 'video point')} left no rows to check."
            findings.append(Finding("unchecked-result", "notice", "", 0, message))
        return findings

    def to_json(self) -> dict[str, Any]:
        return {
            "planned": self.planned,
            "measured": len(self.found),
            "missing": [str(point) for point in self.missing],
            "failed": [str(point) for point, _ in self.failed],
            "unplanned": [describe(result_traits(row)) for row in self.unplanned],
            "unchecked": [str(point) for point in self.unchecked],
        }


class Planned:
    """The distinct points of a plan, indexed so that matching takes linear time."""

    def __init__(self, points: Iterable[Point]) -> None:
        self.points = list({(shape(p.row), p.conc, p.suite): p for p in points}.values())
        self._suites = {point.suite for point in self.points}
        self._traits = [
            planned_traits(point.row, point.conc)
            | {"suite": point.suite, "fingerprint": point.row.get(FINGERPRINT)}
            for point in self.points
        ]
        self._indexes: dict[tuple[str, ...], dict[tuple[Any, ...], list[int]]] = {}

    def count_matching(self, row: Row) -> int:
        return len(self._matching(row))

    def reconcile(self, outcomes: Iterable[Outcome]) -> Coverage:
        """Each result serves one point. Good results choose first, then those with least choice."""
        options = [(outcome, self._matching(outcome.row)) for outcome in outcomes]
        served: dict[int, Outcome] = {}
        for outcome, places in sorted(options, key=lambda o: (bool(o[0].failure), len(o[1]))):
            if free := [place for place in places if place not in served]:
                runner = text(outcome.row.get("hw")).lower()
                own = (p for p in free if self.points[p].row["runner"].lower() == runner)
                served[next(own, free[0])] = outcome
        pairs = [(point, served.get(place)) for place, point in enumerate(self.points)]
        return Coverage(
            found=tuple((point, o.row) for point, o in pairs if o and not o.failure),
            missing=tuple(point for point, o in pairs if not o),
            failed=tuple((point, o.failure) for point, o in pairs if o and o.failure),
            unplanned=tuple(outcome.row for outcome, places in options if not places),
        )

    def _matching(self, row: Row) -> list[int]:
        """By fingerprint and concurrency where both sides have one, else by the stated traits."""
        traits = result_traits(row) | {"suite": suite_of(row, self._suites)}
        if fingerprint := text(row.get("recipe_fingerprint")):
            exact = {"fingerprint": fingerprint, "conc": traits["conc"], "suite": traits["suite"]}
            return self._find(exact) or self._find(traits | {"fingerprint": None})
        return self._find(traits)

    def _find(self, traits: dict[str, Any]) -> list[int]:
        keys = tuple(traits)
        if keys not in self._indexes:
            index = self._indexes[keys] = defaultdict(list)
            for place, planned in enumerate(self._traits):
                index[tuple(map(planned.get, keys))].append(place)
        return self._indexes[keys].get(tuple(traits.values()), [])


def suite_of(row: Row, suites: Collection[str]) -> str:
    """The planned suite that a row belongs to. An ordinary eval records its task as its suite."""
    names = (text(row.get("eval_suite")), text(row.get("task")))
    return next((name for name in names if name and name in suites), "")
