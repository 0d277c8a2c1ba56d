"""Throughput at equal interactivity, for curves whose points cannot be paired."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from infx_actions.measurements.compare.metrics import INTERACTIVITY, THROUGHPUT, change_between
from infx_actions.measurements.points.measurement import Measurement


class FrontierPoint(NamedTuple):
    interactivity: float
    throughput: float
    measurement: Measurement


class Frontier:
    """The points that no other beats in both, joined by straight lines."""

    def __init__(self, measurements: Iterable[Measurement]) -> None:
        placed = []
        for each in measurements:
            speed = INTERACTIVITY.of(each)
            if speed and (throughput := THROUGHPUT.of(each)) and not each.defects:
                placed.append(FrontierPoint(speed, throughput, each))
        kept: list[FrontierPoint] = []
        for point in sorted(placed, key=lambda p: (-p.interactivity, -p.throughput)):
            if not kept or point.throughput > kept[-1].throughput:
                kept.append(point)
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
        """By a better point or by the line between two, if the point is made this share worse."""
        delivered = self.throughput_at(point.interactivity * (1 - tolerance))
        return delivered is not None and delivered >= point.throughput * (1 - tolerance)


def changes_at_equal_interactivity(before: Frontier, after: Frontier) -> list[float]:
    """At each point of either frontier that lies within the range of both."""
    speeds = {point.interactivity for point in (*before.points, *after.points)}
    shared = (speed for speed in speeds if before.spans(speed) and after.spans(speed))
    pairs = ((before.throughput_at(speed), after.throughput_at(speed)) for speed in shared)
    return [change_between(old, new) for old, new in pairs if old and new]
