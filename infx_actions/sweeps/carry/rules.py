"""Which planned jobs need not run, and why each of the others must."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from infx_actions.jobs.dispatch.carried import CarriedArtifact, JobOrigin
from infx_actions.jobs.dispatch.github_jobs import ListedJob
from infx_actions.jobs.dispatch.jobs import RunFacts, ScheduledJob
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import Labels, among
from infx_actions.planning.job import Job
from infx_actions.sweeps.carry.images import is_fixed
from infx_actions.sweeps.carry.settings import CarrySettings

# Why a job runs, by cause.
CAUSES = {
    "outside": "It reads a file from outside the repository.",
    "moving-image": "Its image tag may move. Use a version, a date, a commit or a digest.",
    "new": "No earlier run of this pull request ran it.",
    "changed": "Its inputs have changed. `infx inputs` lists them.",
    "unknown": "An earlier run may have tried it, and has no record of its inputs.",
    "failed": "Its newest attempt did not pass.",
    "old": "Its result is older than `carry-over.max-age-days`.",
    "artifacts": "Its artifacts are missing, expired, too large or named after their run.",
}


@dataclass(frozen=True, slots=True)
class EarlierAttempt:
    """A job of an earlier run of the pull request that a runner started, or may yet start."""

    run_id: int
    listed: ListedJob
    # Each is empty if the run has no record of it, and then it could be any.
    job_id: str = ""
    key: str = ""
    run: RunFacts = RunFacts()  # noqa: RUF009 (it is frozen)
    # The jobs that shared its server and its workflow job, with the leader first.
    group: Sequence[ScheduledJob] = ()
    # It is running or queued, in a run that the push has left alive.
    is_live: bool = False


@dataclass(slots=True)
class KeyedJob(Job):
    id: str
    key: str
    reads_outside: bool = False


@dataclass(frozen=True, slots=True)
class CarryChoice:
    job: KeyedJob
    # One of: where its result comes from, the key in `CAUSES` of why it runs, and the run to await.
    origin: JobOrigin | None = None
    cause: str = ""
    awaited_run: int = 0


# All that the attempt left; empty if any of it is gone. It costs requests, so it is asked last.
ArtifactFinder = Callable[[KeyedJob, EarlierAttempt], Sequence[CarriedArtifact]]


def why_all_run(decision: Decision, labels: Labels, run_attempt: int) -> str:
    """Why no job may be carried into this run; empty if jobs may."""
    if among([labels.fresh_label], decision.labels):
        return f"The label `{labels.fresh_label}` asks for a fresh sweep."
    if run_attempt > 1:
        return "All jobs of this run were started again, which asks for a fresh sweep."
    return ""


def choose(
    jobs: Iterable[KeyedJob],
    attempts: Iterable[EarlierAttempt],
    artifacts_of: ArtifactFinder,
    settings: CarrySettings,
    now: datetime,
) -> list[CarryChoice]:
    newest_first = sorted(attempts, key=_recency, reverse=True)
    return [_choice(job, newest_first, artifacts_of, settings, now) for job in jobs]


def _recency(attempt: EarlierAttempt) -> tuple[bool, str, int, int]:
    """A job that has not ended is the newest of all."""
    listed = attempt.listed
    return not listed.finished, listed.finished, attempt.run_id, listed.attempt


def _choice(
    job: KeyedJob,
    newest_first: Sequence[EarlierAttempt],
    artifacts_of: ArtifactFinder,
    settings: CarrySettings,
    now: datetime,
) -> CarryChoice:
    if job.reads_outside:
        return CarryChoice(job, cause="outside")
    if not is_fixed(job.image, settings.fixed_images):
        return CarryChoice(job, cause="moving-image")
    same_row = [attempt for attempt in newest_first if attempt.job_id in (job.id, "")]
    newest = next((each for each in same_row if each.key in (job.key, "")), None)
    if newest is None:
        return CarryChoice(job, cause="changed" if same_row else "new")
    if not newest.key:
        return CarryChoice(job, cause="unknown")
    if newest.is_live:
        return CarryChoice(job, awaited_run=newest.run_id)
    listed = newest.listed
    if listed.conclusion != "success" or not listed.finished:
        return CarryChoice(job, cause="failed")
    if now - datetime.fromisoformat(listed.finished) > timedelta(days=settings.max_age_days):
        return CarryChoice(job, cause="old")
    if not (artifacts := tuple(artifacts_of(job, newest))):
        return CarryChoice(job, cause="artifacts")
    seconds = listed.seconds // (len(newest.group) or 1)
    origin = JobOrigin(newest.run_id, newest.run.head_sha, listed.finished, seconds, artifacts)
    return CarryChoice(job, origin)
