"""A plan's rows as jobs, and the file that hands them from one workflow job to the next."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from infx_actions.core.errors import UsageError
from infx_actions.core.files import parse_json, read_bytes
from infx_actions.core.schemas import check_shape
from infx_actions.jobs.cost.estimate import CostEstimate
from infx_actions.jobs.dispatch.carried import JobOrigin
from infx_actions.jobs.running.cleanup import Cleanup
from infx_actions.planning.aim import Aim
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import PLAN_BYTES
from infx_actions.planning.serving import Serving

STAGES = ("benchmarks", "evals")
# The stage of the hosted jobs that copy what is carried.
COPIES = "copies"
# The stage of the awaited jobs, once it is known which of them are copied and which must run.
LATE = "late"
MATRIX_JOBS = 256
# Stands for the run's attempt in a runner label. The workflow fills it in with `format`, since a
# job that is run again keeps the outputs of the first attempt.
ATTEMPT = "{0}"
# GitHub ends a job on a self-hosted runner after five days.
LONGEST_MINUTES = 5 * 24 * 60
COPY_PREFIX = "carry "
RETRY_MARK = "retry | "


@dataclass(slots=True)
class ScheduledJob(Job):
    """A job with its place in a run."""

    id: str
    name: str
    priority: str
    queue_token: str
    skip_queue_pr: int | None
    runs_on: list[str]
    timeout_minutes: int
    cleanup: Cleanup = field(default_factory=Cleanup)
    # The digest of all that the job reads; empty unless carry-over is on.
    key: str = ""
    # Only a carried job has one.
    origin: JobOrigin | None = None
    # The id of the job whose workflow job runs this one too. Empty if it has its own.
    leader: str = ""
    # The setting of this name.
    download: str = ""
    # The run of an earlier commit that still had this job in hand when this run began; else 0.
    awaited_run: int = 0

    @property
    def copy_name(self) -> str:
        """The hosted job that carries it. With a runner's label in it, it would count as theirs."""
        return f"{COPY_PREFIX}{self.id}"

    @property
    def again_name(self) -> str:
        """The job that measures it again, if its result is suspected."""
        return self.name.replace(" | ", " | again ", 1)

    @property
    def retry_name(self) -> str:
        """Its second try, if the first failed for a reason that another may mend."""
        return self.name.replace(" | ", f" | {RETRY_MARK}", 1)

    def to_json(self) -> dict[str, Any]:
        origin = self.origin.to_json() if self.origin else None
        parts = {"cleanup": _to_json(self.cleanup), "serving": self.serving.to_json()}
        return _to_json(self) | parts | {"aim": self.aim.to_json(), "origin": origin}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ScheduledJob":
        values = _known_fields(cls, {"skip-queue-pr": None, **data})
        values["cleanup"] = Cleanup(**_known_fields(Cleanup, data.get("cleanup", {})))
        values["serving"] = Serving.from_json(data.get("serving", {}))
        values["aim"] = Aim.from_json(data.get("aim", {}))
        if data.get("origin"):
            values["origin"] = JobOrigin.from_json(data["origin"])
        return cls(**values)

    def matrix_entry(self) -> dict[str, Any]:
        """All that GitHub needs to start the job. Its row stays in the artifact."""
        return {
            "id": self.id,
            "name": self.name,
            "runs-on": json.dumps(self.runs_on, separators=(",", ":")),
            "timeout-minutes": self.timeout_minutes,
            "free-runner": bool(self.cleanup),
            **({"download": self.download} if self.download else {}),
        }

    def copy_entry(self) -> dict[str, Any]:
        """All that GitHub needs to start the job that carries it."""
        return {"id": self.id, "name": self.copy_name, "eval": self.is_eval}


@dataclass(frozen=True, slots=True)
class RunFacts:
    """What every job of a run is told beside its row."""

    agentx_fast: bool = False
    pr_number: int | None = None
    head_sha: str = ""
    checkout_sha: str = ""
    test_name: str = ""
    # From the inputs of a manual run.
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def placeholders(self) -> dict[str, str]:
        return {
            "pr-number": str(self.pr_number or ""),
            "head-sha": self.head_sha,
            "checkout-sha": self.checkout_sha,
            "test-name": self.test_name,
        }


@dataclass(frozen=True, slots=True)
class Shard:
    """One GitHub matrix."""

    id: str
    name: str
    stage: str
    jobs: list[ScheduledJob]

    @property
    def started_jobs(self) -> list[ScheduledJob]:
        """Those that get a workflow job."""
        return [job for job in self.jobs if not job.leader]


def cut_into_shards(name: str, stage: str, jobs: Sequence[ScheduledJob]) -> Iterator[Shard]:
    for number, start in enumerate(range(0, len(jobs), MATRIX_JOBS), 1):
        members = list(jobs[start : start + MATRIX_JOBS])
        yield Shard(f"{name.replace(' ', '-')}-{number}", name, stage, members)


@dataclass(frozen=True, slots=True)
class Schedule:
    canary: ScheduledJob | None
    shards: list[Shard]
    run: RunFacts
    carried: list[ScheduledJob] = field(default_factory=list)
    # Of the jobs that run.
    cost: CostEstimate | None = None
    # Neither run nor carried yet, since an earlier commit's run is still at them.
    awaited: list[ScheduledJob] = field(default_factory=list)
    # By label, the runners that a second try can ask for by name.
    runner_names: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def jobs(self) -> Iterator[ScheduledJob]:
        """Those that run, and so not the carried ones."""
        yield from [self.canary] if self.canary else []
        for shard in self.shards:
            yield from shard.jobs

    @property
    def every_shard(self) -> list[Shard]:
        """Those of the jobs that run, and those of the copies."""
        early = [job for job in self.carried if not job.awaited_run]
        late = [job for job in self.carried if job.awaited_run]
        return [
            *self.shards,
            *cut_into_shards("carried", COPIES, early),
            *cut_into_shards("taken over", LATE, late),
        ]

    @property
    def origins(self) -> dict[str, JobOrigin]:
        """Where each carried job's result comes from, by the job's id."""
        return {job.id: job.origin for job in self.carried if job.origin}

    @property
    def groups(self) -> dict[str, list[ScheduledJob]]:
        """For each job that shares a server, by its id: all who share it, with the leader first."""
        leaders = {job.leader for job in self.jobs}
        by_leader = {job.id: [job] for job in self.jobs if job.id in leaders}
        for job in self.jobs:
            by_leader.get(job.leader, []).append(job)
        return {job.id: group for group in by_leader.values() for job in group}

    def job(self, job_id: str) -> ScheduledJob:
        if found := next((job for job in (*self.jobs, *self.carried) if job.id == job_id), None):
            return found
        raise UsageError(f"The plan has no job `{job_id}`. Re-run all jobs of the workflow.")

    def shard(self, shard_id: str) -> Shard:
        if found := next((shard for shard in self.every_shard if shard.id == shard_id), None):
            return found
        raise UsageError(f"The plan has no shard `{shard_id}`. Re-run all jobs of the workflow.")

    def to_json(self) -> dict[str, Any]:
        return {
            "canary": self.canary and self.canary.to_json(),
            "shards": [
                {
                    "id": s.id,
                    "name": s.name,
                    "stage": s.stage,
                    "jobs": [*map(ScheduledJob.to_json, s.jobs)],
                }
                for s in self.shards
            ],
            "carried": [job.to_json() for job in self.carried],
            "awaited": [job.to_json() for job in self.awaited],
            "runner-names": self.runner_names,
            "cost": _to_json(self.cost) if self.cost else None,
            **_to_json(self.run),
        }


def read_schedule(path: Path) -> Schedule:
    return parse_schedule(read_bytes(path, most=2 * PLAN_BYTES), str(path))


def parse_schedule(content: bytes, name: str) -> Schedule:
    data = parse_json(content, name)
    check_shape("jobs", data, name, "This file is written by `infx dispatch jobs`.")
    shards = [
        Shard(
            shard["id"],
            shard["name"],
            shard["stage"],
            [*map(ScheduledJob.from_json, shard["jobs"])],
        )
        for shard in data["shards"]
    ]
    canary = data["canary"] and ScheduledJob.from_json(data["canary"])
    carried = [ScheduledJob.from_json(job) for job in data.get("carried", [])]
    cost = CostEstimate(**_known_fields(CostEstimate, data["cost"])) if data.get("cost") else None
    awaited = [ScheduledJob.from_json(job) for job in data.get("awaited", [])]
    run = RunFacts(**_known_fields(RunFacts, data))
    return Schedule(canary, shards, run, carried, cost, awaited, data.get("runner-names", {}))


def _to_json(record: Any) -> dict[str, Any]:
    return {f.name.replace("_", "-"): getattr(record, f.name) for f in fields(record)}


def _known_fields(record: Any, data: dict[str, Any]) -> dict[str, Any]:
    """An older file lacks some, and a newer one may have more."""
    keys = {f.name: f.name.replace("_", "-") for f in fields(record)}
    return {name: data[key] for name, key in keys.items() if key in data}
