"""Judging a curve's points together, by layout, by `params` and alone, so that no loss hides."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from infx_actions.measurements.compare.curves import PartMove
from infx_actions.measurements.compare.evidence import Evidence, scatter_of, with_shared_noise
from infx_actions.measurements.compare.looks import judge_move
from infx_actions.measurements.compare.metrics import Metric
from infx_actions.measurements.compare.moves import Move, Suspects, Verdict, cautious_median
from infx_actions.measurements.compare.scatter import Scatter
from infx_actions.measurements.compare.settings import CompareSettings
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.planning.params import params_name

# The best of many levels is partly luck, so a slide from it gets twice the limit.
_SLIDE_MARGIN = 2


@dataclass(slots=True)
class CurveMoves:
    """The moves of one curve, gathered metric by metric."""

    settings: CompareSettings
    whole: list[Move] = field(default_factory=list)
    parts: list[PartMove] = field(default_factory=list)
    slides: list[Move] = field(default_factory=list)
    points: defaultdict[Measurement, list[Move]] = field(default_factory=lambda: defaultdict(list))

    def judge(self, metric: Metric, points: Sequence[Evidence]) -> None:
        points, scatter = with_shared_noise(points), scatter_of(points)

        def move_of(own: Sequence[Evidence]) -> Move:
            return judge_move(metric, own, self.settings.limit(metric, len(own)), scatter)

        whole = move_of(points)
        self.whole.append(whole)
        wider = {point.result: [whole] for point in points}
        for kind, name, own in _parts(points):
            move = _answered_part(move_of(own), own, whole)
            self.parts.append(PartMove(kind, name, move))
            for point in own:
                wider[point.result].append(move)
        for point in points:
            move = move_of([point])
            if len(points) > 1:
                move = _answered(move, wider[point.result])
            self.points[point.result].append(move)
        if whole.direction != "worse":
            self.slides += self._slide(metric, points, scatter)

    def _slide(self, metric: Metric, points: Sequence[Evidence], scatter: Scatter) -> list[Move]:
        """The worst loss of the curve or one of its parts against its best level, if it has one."""
        losses = []
        for own in (points, *(own for _, _, own in _parts(points))):
            setting = self.settings.limit(metric, len(own))
            # Only then did the earlier runs lose more than one run may.
            if cautious_median([point.slide for point in own]) <= setting:
                continue
            slid = [
                point._replace(gains=tuple(g - point.slide for g in point.gains), in_turns=None)
                for point in own
            ]
            move = judge_move(metric, slid, setting * _SLIDE_MARGIN, scatter)
            if move.direction == "worse":
                # Turns show what this change did. The slide is then said, and not held against it.
                is_answered = any(point.in_turns for point in own)
                losses.append(_settled(move, "unchanged") if is_answered else move)
        return sorted(losses, key=lambda move: move.gain)[:1]


def _parts(
    points: Sequence[Evidence],
) -> Iterator[tuple[Literal["layout", "params"], str, list[Evidence]]]:
    """Each set of two or more points, short of all, that share their `params` or their layout."""
    by_params: defaultdict[str, list[Evidence]] = defaultdict(list)
    by_layout: defaultdict[tuple[str, str | None], list[Evidence]] = defaultdict(list)
    for point in points:
        deployment = point.result.deployment
        by_params[params_name(deployment.params or ()) or "no params"].append(point)
        by_layout[deployment.layout_name, deployment.model_name].append(point)
    sizes: Mapping[Measurement, int] = {
        p.result: len(own) for own in by_params.values() for p in own
    }
    for name, own in by_params.items():
        if 1 < len(own) < len(points):
            yield "params", name, own
    for (name, _), own in by_layout.items():
        if 1 < len(own) < sizes[own[0].result]:
            yield "layout", name, own


def _answered_part(move: Move, own: Sequence[Evidence], whole: Move) -> Move:
    """Its curve's dip may cover a loss of its own, so one of a part's points must recover."""
    if not _is_share_of(move, whole):
        return move
    if whole.verdict == "confirmed":
        return _settled(move, "confirmed")
    again = [point.gains[-1] for point in own if point.gains[0] < -move.limit and point.gains[1:]]
    if not again:
        return replace(move, suspects=Suspects(move.suspects.points[:1], 1))
    is_curve_open, has_recovered = bool(whole.suspects.needed), min(again) >= -move.limit
    return _answered(move, [whole]) if is_curve_open or has_recovered else move


def _answered(move: Move, wider: Sequence[Move]) -> Move:
    """An open move that is only its share of a wider loss is settled with that loss."""
    for other in wider:
        if _is_share_of(move, other):
            return _settled(move, "cleared" if other.verdict == "better" else other.verdict)
    return move


def _is_share_of(move: Move, wider: Move) -> bool:
    is_open, had_loss = bool(move.suspects.needed), wider.first_gain < -wider.limit
    return is_open and had_loss and move.first_gain > wider.first_gain - move.limit


def _settled(move: Move, verdict: Verdict) -> Move:
    return replace(move, verdict=verdict, suspects=Suspects())
