"""The frontier of a curve, and throughput at equal interactivity where points do not pair."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from infx_actions.measurements.compare.metrics import INTERACTIVITY, THROUGHPUT
from infx_actions.measurements.points.measurement import Measurement

Point = TypeVar("Point")


def frontier_of(
    points: Iterable[Point], place: Callable[[Point], tuple[float, float]]
) -> list[Point]:
    """The points that no other beats, quickest first. `place` gives a latency and a throughput.

    Equal throughput at a worse latency stays on the frontier, as it does on InferenceX's dashboard.
    """
    kept: list[Point] = []
    for point in sorted(points, key=lambda point: (place(point)[0], -place(point)[1])):
        latency, throughput = place(point)
        if not kept or (latency > place(kept[-1])[0] and throughput >= place(kept[-1])[1]):
            kept.append(point)
    return kept


class FrontierPoint(NamedTuple):
    interactivity: float
    throughput: float
    measurement: Measurement


class Frontier:
    """The frontier in throughput and interactivity, with straight lines between its points."""

    def __init__(self, measurements: Iterable[Measurement]) -> None:
        placed = []
        for each in measurements:
            speed = INTERACTIVITY.of(each)
            if speed and (throughput := THROUGHPUT.of(each)) and not each.defects:
                placed.append(FrontierPoint(speed, throughput, each))
        kept = frontier_of(placed, lambda point: (-point.interactivity, point.throughput))
        # From the slowest for one user, which has the most throughput, to the fastest.
        self.points = kept[::-1]
        self._speeds = [point.interactivity for point in self.points]

    def throughput_at(self, interactivity: float) -> float | None:
        """The most that it gives with at least this interactivity; None if it is never so fast."""
        place = bisect_left(self._speeds, interactivity)
        if place == len(self.points):
            return None
        if place == 0:
            return self.points[0].throughput
        slower, faster = self.points[place - 1], self.points[place]
        span = faster.interactivity - slower.interactivity
        share = (interactivity - slower.interactivity) / span
        return slower.throughput + share * (faster.throughput - slower.throughput)

    def spans(self, interactivity: float) -> bool:
        return bool(self.points) and self._speeds[0] <= interactivity <= self._speeds[-1]

    def covers(self, point: FrontierPoint, tolerance: float = 0) -> bool:
        """Whether the frontier is at least as good as a point.

        By a better point or by the line between two, if the point is made this share worse.
        """
        delivered = self.throughput_at(point.interactivity * (1 - tolerance))
        return delivered is not None and delivered >= point.throughput * (1 - tolerance)


def gain_over(before: Frontier, after: Frontier, result: Measurement) -> float | None:
    """The gain in throughput at the interactivity of one of `after`'s results, or nearest to it.

    None where the result only trades one for the other, in a range that `before` does not reach.
    """
    speed, throughput = INTERACTIVITY.of(result), THROUGHPUT.of(result)
    if not (speed and throughput and before.points):
        return None
    slowest, fastest = before.points[0], before.points[-1]
    nearest = min(max(speed, slowest.interactivity), fastest.interactivity)
    old = before.throughput_at(nearest) or fastest.throughput
    if after.spans(nearest) and (new := after.throughput_at(nearest)):
        return THROUGHPUT.merit(new) - THROUGHPUT.merit(old)
    # The frontiers do not meet here, which must not hide a result that is worse in both.
    gain = THROUGHPUT.merit(throughput) - THROUGHPUT.merit(old)
    speed_gain = INTERACTIVITY.merit(speed) - INTERACTIVITY.merit(nearest)
    return max(gain, speed_gain, key=abs) if gain * speed_gain >= 0 else None
