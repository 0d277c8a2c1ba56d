"""Measuring points on a running server, with one start of the client."""

import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running.process import Cancelled
from infx_actions.jobs.serving.aiperf import CACHED_TOKENS, Aiperf, Load, MeasuredPoint, PhaseEvent
from infx_actions.jobs.serving.prompts import Traffic
from infx_actions.jobs.serving.servers import Server

_POLL_SECONDS = 0.1
_REPORT_SECONDS = 15
_REFUSED = "The server refuses these requests. Check that `isl` and `osl` fit its context."


def measure_points(
    server: Server,
    traffic: Traffic,
    loads: Sequence[Load],
    environment: Mapping[str, str],
    say: Callable[[str], None],
) -> dict[int, MeasuredPoint | InfxError]:
    """Each load's figures or failure, by its position. Any number of calls can share a server.

    If the server dies, a point runs out of time, or we are interrupted, that point has the
    failure and the later ones are left out. The server is then of no more use.
    """
    requests = (
        request
        for load in loads
        for request in traffic.requests(server.ruler, load.warm_up_requests, load.requests)
    )
    say("Starting aiperf")
    with tempfile.TemporaryDirectory(prefix="infx-aiperf-") as folder:
        client = Aiperf(server.endpoint, loads, requests, Path(folder), environment)
        watch = _ClientWatch(server, traffic, loads, say)
        try:
            failure = watch.follow(client)
        except KeyboardInterrupt:
            failure = Cancelled("The job was cancelled.")
        finally:
            client.stop()
        outcomes = client.outcomes()
        if failure:
            blamed = watch.blamed_point
            outcomes = {n: each for n, each in outcomes.items() if n < blamed} | {blamed: failure}
        elif len(outcomes) < len(loads):
            # aiperf writes nothing, not even the server's words, if every request has failed.
            refusal = server.endpoint.refusal(*next(traffic.requests(server.ruler, 0, 1)))
            cause = InfxError(f"{_REFUSED} {refusal}") if refusal else client.failure()
            outcomes = {n: outcomes.get(n, cause) for n in range(len(loads))}
    for point, tokens in watch.cached_tokens.items():
        # vLLM and SGLang state cached tokens in their answers only if a flag asks them to.
        if isinstance(outcome := outcomes.get(point), MeasuredPoint):
            outcome.export.setdefault(CACHED_TOKENS, {"unit": "tokens", "avg": tokens})
    return outcomes


class _ClientWatch:
    """Follows aiperf from phase to phase, with an eye on the server and the clock."""

    def __init__(
        self, server: Server, traffic: Traffic, loads: Sequence[Load], say: Callable[[str], None]
    ) -> None:
        self._server, self._traffic, self._loads, self._say = server, traffic, loads, say
        # By point, what the server's counters say that its cache supplied.
        self.cached_tokens: dict[int, float] = {}
        self._counter = server.endpoint.cached_tokens()
        self._phase: PhaseEvent | None = None
        # The first point with a failed request since the server was last seen alive.
        self._suspect: int | None = None
        self._point_start = self._phase_start = self._last_report = time.monotonic()
        # How long one request of every user took at the last point.
        self._round_seconds: float | None = None

    @property
    def blamed_point(self) -> int:
        """The point at which the server died.

        aiperf runs through the later points at once when the server refuses every request.
        """
        if self._suspect is not None:
            return self._suspect
        return min(self._whole_points, len(self._loads) - 1)

    @property
    def _whole_points(self) -> int:
        phase = self._phase
        return self._point + bool(phase and phase.has_ended and not phase.is_warm_up)

    @property
    def _point(self) -> int:
        return self._phase.point if self._phase else 0

    def follow(self, client: Aiperf) -> InfxError | None:
        """Returns when the client has ended, or with the reason to stop it."""
        while True:
            has_ended = client.has_ended(_POLL_SECONDS)
            for event in client.new_events():
                self._note(event)
            if self._has_server_died():
                return self._server.death("during this point")
            if has_ended:
                return None
            minutes = self._loads[self._point].time_limit_minutes
            is_running = self._whole_points == self._point
            if is_running and time.monotonic() - self._point_start > minutes * 60:
                limit = f"the {minutes:g} minutes of `dispatch.timeout-minutes`"
                return InfxError(f"It was stopped after {limit}.")
            if self._phase and time.monotonic() - self._last_report > _REPORT_SECONDS:
                self._report(self._phase)

    def _has_server_died(self) -> bool:
        if self._suspect is None:
            # Once the last point is whole, the server has done its work.
            return self._server.has_exited() and self._whole_points < len(self._loads)
        if self._server.has_exited() or not self._server.endpoint.still_generates():
            return True
        self._suspect = None
        return False

    def _note(self, event: PhaseEvent) -> None:
        now, self._phase = time.monotonic(), event
        if not event.has_ended:
            self._phase_start = now
            self._point_start = now if event.is_warm_up else self._point_start
            self._report(event)
            return
        if event.failed_requests and self._suspect is None:
            self._suspect = event.point
        load = self._loads[event.point]
        took = now - self._phase_start
        if not event.is_warm_up:
            self._round_seconds = took * load.conc / load.requests
        elif self._round_seconds is None:
            self._round_seconds = took / self._traffic.warm_up_share
        if self._counter is not None:
            before, after = self._counter, self._server.endpoint.cached_tokens()
            if after is not None and not event.is_warm_up:
                self.cached_tokens[event.point] = after - before
            self._counter = after

    def _report(self, phase: PhaseEvent) -> None:
        self._last_report = time.monotonic()
        doing = "warming up" if phase.is_warm_up else "measuring"
        line = f"Point {phase.point + 1} of {len(self._loads)}, {self._loads[phase.point]}: {doing}"
        if self._round_seconds is not None:
            planned = sum(
                _seconds(load, self._round_seconds) for load in self._loads[phase.point :]
            )
            left = planned - (self._last_report - self._phase_start)
            line += f", about {timedelta(seconds=round(left))} left" if left > 0 else ""
        self._say(line)


def _seconds(load: Load, round_seconds: float) -> float:
    """About how long a point will take."""
    return load.requests / load.rate if load.rate else load.requests / load.conc * round_seconds
