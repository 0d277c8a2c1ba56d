"""What a report is a report of: the commit, the images, the date and the machines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from infx_actions.core.text import in_number_order, listing, plural
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.compare.outcome import BaselineComparison
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.provenance import PROVENANCE, Provenance
from infx_actions.sweeps.results.baselines import stated_origin


@dataclass(frozen=True, slots=True)
class ReportSubject:
    # Empty if it is not known.
    commit: str
    images: Sequence[str]
    # In UTC: the newest that a result states, or else now.
    date: str
    is_dated: bool
    # Of each result.
    provenances: Sequence[Provenance]

    @classmethod
    def of(cls, results: Sequence[Measurement | EvalScore], commit: str) -> "ReportSubject":
        provenances = [Provenance.stated(each.raw.get(PROVENANCE)) for each in results]
        dates = [stated_origin(each.raw).date for each in results]
        stated = max((*dates, *(each.time for each in provenances)), default="")
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return cls(commit, images_of(results), stated or now, bool(stated), provenances)

    def facts(self, comparison: BaselineComparison) -> dict[str, str]:
        """Each heading with its text. What no result states has no heading."""
        own = self.provenances
        commits = _distinct(each.commit + " with changes" * bool(each.dirty) for each in own)
        facts = {
            "Commit": self.commit or commits or "not stated",
            # A pull request's jobs run on its merge, and a carried job ran on an earlier commit.
            "Ran at": commits if self.commit not in ("", commits) else "",
            "Image": listing(self.images, 4) or "not stated",
            "Digest": _distinct(each.image_digest for each in own),
            "Engine version": _distinct(each.engine_version for each in own),
            "Host": _distinct(each.host for each in own),
            "Devices": _distinct(str(devices) for each in own for devices in each.devices),
            "Measured" if self.is_dated else "Reported": self.date[:10],
            "Baseline": baseline_name(comparison) or "none",
        }
        return {heading: text for heading, text in facts.items() if text}


def _distinct(texts: Iterable[str]) -> str:
    return listing(sorted(set(texts) - {""}, key=in_number_order), 4)


def images_of(results: Sequence[Measurement | EvalScore]) -> list[str]:
    images = {each.deployment.image for each in results if each.deployment.image}
    return sorted(images, key=in_number_order)


def baseline_name(comparison: BaselineComparison) -> str:
    """What the run was compared with, for people.

    Empty if nothing was compared. Each curve's baseline may come from another run.
    """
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
