"""A plan's rows as jobs, and the file that hands them from one workflow job to the next."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from infx_actions.core.errors import UsageError
from infx_actions.core.files import read_json
from infx_actions.core.schemas import check_shape
from infx_actions.matrix.rows import Row
from infx_actions.plan.file import PLAN_BYTES

STAGES = ("benchmarks", "evals")
# Stands for the run's attempt in a runner label. The workflow fills it in with `format`, since a
# job that is run again keeps the outputs of the first attempt.
ATTEMPT = "{0}"


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    name: str
    priority: str
    queue_token: str
    skip_queue_pr: int | None
    runs_on: list[str]
    timeout_minutes: int
    row: Row

    def to_json(self) -> dict[str, Any]:
        return {f.name.replace("_", "-"): getattr(self, f.name) for f in fields(self)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Job":
        values: Any = {f.name: data.get(f.name.replace("_", "-")) for f in fields(cls)}
        return cls(**values)

    def matrix_entry(self) -> dict[str, Any]:
        """All that GitHub needs to start the job. Its row stays in the artifact."""
        return {
            "id": self.id,
            "name": self.name,
            "runs-on": json.dumps(self.runs_on, separators=(",", ":")),
            "timeout-minutes": self.timeout_minutes,
        }


@dataclass(frozen=True, slots=True)
class Shard:
    """One GitHub matrix."""

    id: str
    name: str
    stage: str
    jobs: list[Job]


@dataclass(frozen=True, slots=True)
class Schedule:
    canary: Job | None
    shards: list[Shard]
    agentx_fast: bool

    @property
    def jobs(self) -> Iterator[Job]:
        yield from [self.canary] if self.canary else []
        for shard in self.shards:
            yield from shard.jobs

    def job(self, job_id: str) -> Job:
        if found := next((job for job in self.jobs if job.id == job_id), None):
            return found
        raise UsageError(f"The plan has no job `{job_id}`. Re-run all jobs of the workflow.")

    def shard(self, shard_id: str) -> Shard:
        if found := next((shard for shard in self.shards if shard.id == shard_id), None):
            return found
        raise UsageError(f"The plan has no shard `{shard_id}`. Re-run all jobs of the workflow.")

    def to_json(self) -> dict[str, Any]:
        return {
            "canary": self.canary and self.canary.to_json(),
            "shards": [
                {"id": s.id, "name": s.name, "stage": s.stage, "jobs": [*map(Job.to_json, s.jobs)]}
                for s in self.shards
            ],
            "agentx-fast": self.agentx_fast,
        }


def read_schedule(path: Path) -> Schedule:
    data = read_json(path, most=2 * PLAN_BYTES)
    check_shape("jobs", data, str(path), "This file is written by `infx dispatch jobs`.")
    shards = [
        Shard(shard["id"], shard["name"], shard["stage"], [*map(Job.from_json, shard["jobs"])])
        for shard in data["shards"]
    ]
    return Schedule(data["canary"] and Job.from_json(data["canary"]), shards, data["agentx-fast"])
