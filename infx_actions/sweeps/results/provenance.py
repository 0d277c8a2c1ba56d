"""What a report is a report of: the commit, the images and the date."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from infx_actions.core.text import in_number_order, listing, plural
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.sweeps.results.baselines import stated_origin


@dataclass(frozen=True, slots=True)
class Provenance:
    # Empty if it is not known.
    commit: str
    images: Sequence[str]
    # In UTC: the newest that a result states, or else now.
    date: str
    is_dated: bool

    @classmethod
    def of(cls, results: Sequence[Measurement | EvalScore], commit: str) -> "Provenance":
        stated = max((stated_origin(each.raw).date for each in results), default="")
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return cls(commit, images_of(results), stated or now, bool(stated))

    def facts(self, comparison: BaselineComparison) -> dict[str, str]:
        return {
            "Commit": self.commit or "not stated",
            "Image": listing(self.images, 4) or "not stated",
            "Measured" if self.is_dated else "Reported": self.date[:10],
            "Baseline": baseline_name(comparison) or "none",
        }


def images_of(results: Sequence[Measurement | EvalScore]) -> list[str]:
    images = {each.deployment.image for each in results if each.deployment.image}
    return sorted(images, key=in_number_order)


def baseline_name(comparison: BaselineComparison) -> str:
    """Empty if nothing was compared. Each curve's baseline may come from another run."""
    origins = sorted({origin for curve in comparison.curves for origin in curve.origins})
    if len(origins) > 1 and origins[0].date:
        first, last = origins[0].date[:10], origins[-1].date[:10]
        days = first if first == last else f"{first} to {last}"
        return f"{plural(len(origins), 'run')} of {days}"
    if origins:
        return _origin_name(origins[-1])
    if any(point.repeats.turns for curve in comparison.curves for point in curve.points):
        return "its base, in turns"
    return "earlier results" if any(score.baseline for score in comparison.scores) else ""


def _origin_name(origin: Origin) -> str:
    name = f"commit {origin.commit[:12]}" if origin.commit else "results"
    return f"{name} of {origin.date[:10]}" if origin.date else "earlier results"
