"""Finding the artifacts that an earlier job left, by working out the names that it gave them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from infx_actions.core.project import Project
from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.carried import CarriedArtifact
from infx_actions.jobs.dispatch.jobs import RunFacts, ScheduledJob
from infx_actions.jobs.running.prepare import Placement, prepare_job
from infx_actions.jobs.running.receipt import receipt_name, receipt_prefix
from infx_actions.jobs.running.uploads import artifact_names
from infx_actions.sweeps.carry.rules import EarlierAttempt, KeyedJob
from infx_actions.sweeps.stored.listing import Artifact, run_artifacts

# A copy holds one archive in memory, and unpacks all of a job's on a hosted runner's disk.
JOB_ARCHIVE_BYTES = 1024**3


class EarlierArtifacts:
    def __init__(self, github: GitHub, project: Project, this_run: RunFacts) -> None:
        self._github = github
        self._project = project
        self._this_run = this_run
        self._listings: dict[int, dict[str, Artifact]] = {}

    def of(self, job: KeyedJob, attempt: EarlierAttempt) -> list[CarriedArtifact]:
        """Equal keys mean equal settings, so today's settings give the earlier names."""
        listed = attempt.listed
        anywhere = Placement(listed.runner_name, Path(), attempt=listed.attempt)
        there = replace(anywhere, run_id=str(attempt.run_id), check_run_id=str(listed.check_run_id))
        uploader = attempt.group[0] if attempt.group else job
        names = self._names(uploader, attempt.run, there)
        # Nothing in this run would look for an artifact that is named after another.
        if names != self._names(uploader, self._this_run, anywhere):
            return []
        stored = self._listing(attempt.run_id)
        found = {kind: stored[name] for kind, name in names.items() if name in stored}
        is_usable = (
            ("eval" if job.is_eval else "result") in found
            and _are_all_there(uploader.id, listed.attempt, names, stored)
            and not any(artifact.expired for artifact in found.values())
            and sum(artifact.size for artifact in found.values()) <= JOB_ARCHIVE_BYTES
        )
        if not is_usable:
            return []
        # A copy is this run's first attempt, so that a job which is run after it outranks it.
        copies = self._names(job, self._this_run, replace(anywhere, attempt=1))
        shared = bool(attempt.group)
        return [
            CarriedArtifact(each.id, copies[kind], kind, shared) for kind, each in found.items()
        ]

    def _names(
        self, job: KeyedJob | ScheduledJob, run: RunFacts, placement: Placement
    ) -> dict[str, str]:
        prepared = prepare_job(self._project, job, job.id, run, placement)
        return artifact_names(prepared.settings, prepared.placeholders)

    def _listing(self, run_id: int) -> dict[str, Artifact]:
        if run_id not in self._listings:
            self._listings[run_id] = run_artifacts(self._github, run_id)
        return self._listings[run_id]


def _are_all_there(
    job_id: str, attempt: int, names: Mapping[str, str], stored: Collection[str]
) -> bool:
    """Whether no artifact of the job was deleted. `names` are those that it may have left."""
    if any(name.startswith(receipt_prefix(job_id, attempt)) for name in stored):
        return receipt_name(job_id, attempt, set(names.values()).intersection(stored)) in stored
    # The receipt is gone too. Logs are what people delete to make room.
    return "logs" not in names or names["logs"] in stored
