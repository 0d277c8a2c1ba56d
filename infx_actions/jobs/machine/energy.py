"""The energy that GPUs took over a client's measured interval, by their own counters."""

import threading
import time
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from infx_actions.jobs.machine.devices import TOOL_SECONDS, EnergyCounters, Gpu, energy_counters
from infx_actions.measurements.clients.summary import ClientSummary, Interval

# The counter at an end of the interval is interpolated. The two readings around that end may lie
# this share of the interval apart.
_WIDEST_GAP = 0.25
# A client's times may differ by this share from the duration that it counted its tokens over.
_TIMES_DIFFER = 0.1


class EnergyMeter:
    """Reads the counters all through a job, since a client says only afterwards when it ran."""

    def __init__(self, gpus: Sequence[Gpu], environment: Mapping[str, str]) -> None:
        self._gpus, self._environment = gpus, environment
        # By the GPU's index: Unix times, each with the counter's joules.
        self._readings: dict[int, list[tuple[float, float]]] = {}

    @contextmanager
    def reading(self) -> Iterator[None]:
        ended = threading.Event()

        def keep_reading(counters: EnergyCounters) -> None:
            self._read(counters)
            while self._readings and not ended.wait(counters.period_seconds):
                self._read(counters)
            self._read(counters)

        with energy_counters(self._gpus, self._environment) as counters:
            reader = threading.Thread(target=keep_reading, args=[counters], daemon=True)
            reader.start()
            try:
                yield
            finally:
                ended.set()
                reader.join(TOOL_SECONDS)

    def add(self, moment: float, joules: Mapping[int, float]) -> None:
        for index, counter in joules.items():
            self._readings.setdefault(index, []).append((moment, counter))

    def row_keys(self, run: ClientSummary, indexes: Collection[int]) -> dict[str, Any]:
        """What a row says of these GPUs' energy. Nothing, unless that of each one is known."""
        interval, seconds = run.interval, run.work.seconds
        if not (indexes and interval and seconds and run.output_throughput):
            return {}
        # Such times include a warm-up, whose tokens are not counted.
        if abs(interval.seconds - seconds) > _TIMES_DIFFER * seconds:
            return {}
        each_gpu = [self._joules(index, interval) for index in indexes]
        if not all(each_gpu):
            return {}
        joules = sum(filter(None, each_gpu))
        return {
            # By the throughput, which also counts the tokens of requests that were cut off.
            "joules_per_output_token": joules / (run.output_throughput * seconds),
            "total_gpu_energy_j": joules,
            "energy_interval": {**interval._asdict(), "gpus": sorted(indexes)},
        }

    def _read(self, counters: EnergyCounters) -> None:
        before, joules = time.time(), counters.read()
        self.add((before + time.time()) / 2, joules)

    def _joules(self, index: int, interval: Interval) -> float | None:
        readings = self._readings.get(index, [])
        first, last = (bisect_left(readings, (moment,)) for moment in interval)
        if first == 0 or last == len(readings):
            return None
        # A counter starts again when its driver is reloaded, or when it overflows.
        counters = [counter for _, counter in readings[first - 1 : last + 1]]
        if counters != sorted(counters):
            return None
        at_ends = []
        for moment, place in zip(interval, (first, last), strict=True):
            (earlier, low), (later, high) = readings[place - 1 : place + 1]
            if not 0 < later - earlier <= _WIDEST_GAP * interval.seconds:
                return None
            at_ends.append(low + (high - low) * (moment - earlier) / (later - earlier))
        return at_ends[1] - at_ends[0]
