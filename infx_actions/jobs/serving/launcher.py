"""The built-in launcher: it gets a server, measures a group's points on it, and cleans up."""

import contextlib
import math
import os
import signal
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.core.files import write_bytes, write_json
from infx_actions.jobs.machine.host import PROVENANCE_FILE, image_digest
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.jobs.running.process import Cancelled
from infx_actions.jobs.serving.aiperf import Load, MeasuredPoint, find_aiperf
from infx_actions.jobs.serving.containers import in_container
from infx_actions.jobs.serving.endpoint import KEY_VARIABLE, Endpoint
from infx_actions.jobs.serving.engines import engine_command
from infx_actions.jobs.serving.lm_eval import evaluate, require_lm_eval
from infx_actions.jobs.serving.points import measure_points
from infx_actions.jobs.serving.prompts import read_traffic
from infx_actions.jobs.serving.servers import Server, ServerCommand, free_port, started, when_ready
from infx_actions.planning.params import REQUEST_RATE, REQUESTS_PER_USER
from infx_actions.planning.serving import POINT_VARIABLES

SERVER_LOG = "server.log"
_REQUESTS_PER_USER = 10
# At a request rate, a point lasts about this long unless `requests-per-user` is given.
_RATE_SECONDS = 30
# A server of ours may have to download its image and its model.
_OWN_START_SECONDS, _OTHER_START_SECONDS = 1800, 30


class BuiltInLauncher:
    """The launcher of jobs that share a server.

    The first of them to run measures all, and stops the server. Each then gets its own files or
    its own failure, so that it is judged and kept like any other job.
    """

    def __init__(self, group: Sequence[PreparedJob]) -> None:
        self._group = list(group)
        # By the job's name.
        self._outcomes: dict[str, MeasuredPoint | InfxError] = {}
        self._provenance: dict[str, str] = {}
        self._server_log = b""
        self._first = ""

    def run(self, job: PreparedJob, environment: Mapping[str, str]) -> None:
        """Leaves in the job's folder what any launcher does: the client's file and the log."""
        if not self.has_served(job):
            self._run_from(job, environment)
        elif self._server_log:
            write_bytes(job.folder / SERVER_LOG, self._server_log)
        outcome = self._outcomes.get(job.name)
        if isinstance(outcome, InfxError):
            raise outcome
        if outcome:
            _leave_files(job, outcome, self._provenance)

    def has_served(self, job: PreparedJob) -> bool:
        """Whether an earlier job's server has given this one its outcome."""
        return job.name in self._outcomes

    def seconds_owed(self, job: PreparedJob) -> float:
        """What to add to the time that a job took: the first one has measured for the others."""
        measuring = {
            name: (outcome.end - outcome.start).total_seconds()
            for name, outcome in self._outcomes.items()
            if isinstance(outcome, MeasuredPoint) and name != self._first
        }
        return -sum(measuring.values()) if job.name == self._first else measuring.get(job.name, 0)

    def seconds_measuring(self, job: PreparedJob) -> float | None:
        """How long the first job measured its own point, if the rest of its time was start-up."""
        outcome = self._outcomes.get(job.name)
        if job.name != self._first or job.evaluates or not isinstance(outcome, MeasuredPoint):
            return None
        if any(isinstance(each, InfxError) for each in self._outcomes.values()):
            return None
        return (outcome.end - outcome.start).total_seconds()

    def _run_from(self, first: PreparedJob, environment: Mapping[str, str]) -> None:
        """Runs this job and the group's later ones."""
        self._first, names = first.name, [job.name for job in self._group]
        waiting = self._group[names.index(first.name) :]
        log = first.folder / SERVER_LOG
        log.unlink(missing_ok=True)
        try:
            with _cancellable():
                while waiting := [job for job in waiting if job.name not in self._outcomes]:
                    self._use_one_server(waiting, environment, log)
                    if first.is_eval:
                        return
        except InfxError as error:
            # A cancel that came after the last point must still reach the sweep.
            left = [job for job in waiting if job.name not in self._outcomes] or waiting[-1:]
            self._fail(left, error)
            if first.evaluates:
                raise
        finally:
            self._server_log = log.read_bytes() if log.exists() else b""

    def _use_one_server(
        self, jobs: Sequence[PreparedJob], environment: Mapping[str, str], log: Path
    ) -> None:
        """Gives one job at least an outcome. Those after a point that broke the server wait."""
        first = jobs[0]
        # Whatever is missing is found before the server takes its minutes to start.
        if first.evaluates:
            require_lm_eval(environment)
        if not first.is_eval:
            find_aiperf(environment)
        traffic = read_traffic(first.isl, first.osl, first.params, first.folder)
        with _ready_server(first, environment, log) as server:
            self._provenance = _provenance(first, server, environment)
            loads = [] if first.is_eval else [_load(job) for job in jobs]
            outcomes = measure_points(server, traffic, loads, environment, _log) if loads else {}
            self._outcomes |= {jobs[place].name: outcome for place, outcome in outcomes.items()}
            for outcome in outcomes.values():
                if isinstance(outcome, Cancelled):
                    raise outcome
            if first.evaluates and not isinstance(outcomes.get(0), InfxError):
                evaluate(server, first, environment)

    def _fail(self, jobs: Sequence[PreparedJob], error: InfxError) -> None:
        """The first of them shows the server's last lines, and the others only the cause."""
        cause = str(error).partition(" Its last lines:")[0]
        brief = error if isinstance(error, Cancelled) else InfxError(cause)
        self._outcomes |= {job.name: brief if place else error for place, job in enumerate(jobs)}


class NoServer(InfxError):
    """A probe could not begin, which says nothing of its load."""


class ProbeLauncher:
    """The launcher of a search's probes. One server takes all, unless a probe breaks it."""

    def __init__(self) -> None:
        self._server: Server | None = None
        self._ending = contextlib.ExitStack()
        self._has_started = False

    @contextlib.contextmanager
    def keeping_its_server(self) -> Iterator[None]:
        with _cancellable(), self._ending:
            yield

    def has_served(self, job: PreparedJob) -> bool:
        """Whether an earlier probe's server is there for this one."""
        if self._server and self._server.has_exited():
            self._stop()
        return self._server is not None

    def run(self, job: PreparedJob, environment: Mapping[str, str]) -> None:
        try:
            traffic = read_traffic(job.isl, job.osl, job.params, job.folder)
            server = self._server or self._start(job, environment)
        except InfxError as error:
            # A server that is sized by the concurrency may be too large to start.
            if job.serving.differs_by_point:
                raise
            raise NoServer(str(error)) from None
        outcome = measure_points(server, traffic, [_load(job)], environment, _log)[0]
        if isinstance(outcome, InfxError):
            self._stop()
            raise outcome
        _leave_files(job, outcome, _provenance(job, server, environment))
        if job.serving.differs_by_point:
            self._stop()

    def _start(self, job: PreparedJob, environment: Mapping[str, str]) -> Server:
        find_aiperf(environment)
        log = job.folder / SERVER_LOG
        if not self._has_started:
            log.unlink(missing_ok=True)
        self._has_started = True
        self._server = self._ending.enter_context(_ready_server(job, environment, log))
        return self._server

    def _stop(self) -> None:
        self._server = None
        self._ending.close()


def _leave_files(job: PreparedJob, point: MeasuredPoint, provenance: Mapping[str, str]) -> None:
    write_json(job.folder / f"{job.name}.json", point.export)
    write_json(job.folder / PROVENANCE_FILE, provenance)


def _load(job: PreparedJob) -> Load:
    [conc], rate = job.concurrencies, job.params.get(REQUEST_RATE)
    requests = conc * job.params.get(REQUESTS_PER_USER, _REQUESTS_PER_USER)
    if rate and REQUESTS_PER_USER not in job.params:
        requests = max(math.ceil(rate * _RATE_SECONDS), _REQUESTS_PER_USER)
    return Load(conc, requests, job.settings.timeout_minutes, rate)


@contextlib.contextmanager
def _ready_server(job: PreparedJob, environment: Mapping[str, str], log: Path) -> Iterator[Server]:
    key = environment.get(KEY_VARIABLE, "")
    if url := job.serving.url:
        _log(f"Waiting for {url}")
        seconds = _start_seconds(environment, _OTHER_START_SECONDS)
        yield when_ready(Endpoint(url, job.model, key), None, seconds)
        return
    port, seconds = free_port(), _start_seconds(environment, _OWN_START_SECONDS)
    _log("Starting the server")
    with started(_server_command(job, environment, port), job.folder, log) as process:
        yield when_ready(Endpoint(f"http://127.0.0.1:{port}", job.model, key), process, seconds)


def _server_command(job: PreparedJob, environment: Mapping[str, str], port: int) -> ServerCommand:
    serving = job.serving
    if not serving.serve:
        program = engine_command(job, port)
        return in_container(program, serving, environment, job.settings.secrets, job.folder)
    # A server that several points share must not be tuned to whichever comes first.
    withheld = () if serving.differs_by_point else POINT_VARIABLES
    variables = {name: value for name, value in environment.items() if name not in withheld}
    variables |= dict(serving.env) | {"PORT": str(port)}
    return ServerCommand(["bash", "-e", "-c", serving.serve], variables)


def _start_seconds(environment: Mapping[str, str], default: int) -> int:
    stated = environment.get("STARTUP_SECONDS") or str(default)
    if not stated.isdecimal():
        raise InfxError(f"STARTUP_SECONDS is `{stated}`. Set it to a whole number.")
    return int(stated)


def _provenance(job: PreparedJob, server: Server, environment: Mapping[str, str]) -> dict[str, str]:
    facts = {"engine_version": server.endpoint.engine_version()}
    if not job.serving.names_its_server:
        facts["image_digest"] = image_digest(job.image, environment)
    return {name: value for name, value in facts.items() if value}


def _log(line: str) -> None:
    """A launcher's output is the job's standard error. A terminal shows its last line."""
    os.write(2, f"{line}\n".encode())


@contextlib.contextmanager
def _cancellable() -> Iterator[None]:
    """A signal ends the block with `Cancelled`. Later ones must not cut the cleaning short."""
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def cancel(*_: object) -> None:
        for stop in stops:
            signal.signal(stop, lambda *_: None)
        # No `InfxError`, which a failed request to the server would be taken for.
        raise KeyboardInterrupt

    before = {stop: signal.signal(stop, cancel) for stop in stops}
    try:
        yield
    except KeyboardInterrupt:
        raise Cancelled("The job was cancelled.") from None
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
