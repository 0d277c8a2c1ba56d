"""A run's jobs as GitHub lists them, under the names that we gave them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from infx_actions.github.events import Payload
from infx_actions.jobs.dispatch.jobs import COPY_PREFIX

_GPU_JOB = re.compile(r"p-?[0-9.]+ \| ")


@dataclass(frozen=True, slots=True)
class ListedJob:
    # Without the shard and the calling workflow before it.
    name: str
    attempt: int
    check_run_id: int
    runner_name: str
    status: str
    conclusion: str
    # As GitHub writes times, which sort as text. Empty if not yet.
    started: str
    finished: str

    @classmethod
    def from_json(cls, data: Any) -> "ListedJob":
        job = Payload(data, "GitHub's job")
        return cls(
            name=job.text("name").rpartition(" / ")[2],
            attempt=job.get("run_attempt", int, 1),
            check_run_id=job.get("id", int, 0),
            runner_name=job.text("runner_name"),
            status=job.text("status"),
            conclusion=job.text("conclusion"),
            started=job.text("started_at"),
            finished=job.text("completed_at"),
        )

    @property
    def takes_gpus(self) -> bool:
        return bool(_GPU_JOB.match(self.name))

    @property
    def is_copy(self) -> bool:
        return self.name.startswith(COPY_PREFIX)

    @property
    def is_failed_copy(self) -> bool:
        return self.is_copy and self.conclusion == "failure"

    @property
    def has_started(self) -> bool:
        """Whether a runner took the job.

        GitHub gives times even to a job that was cancelled in the queue, but no runner.
        """
        has_outcome = self.conclusion not in ("", "cancelled", "skipped")
        return bool(self.runner_name) or has_outcome or self.status == "in_progress"

    @property
    def has_ended(self) -> bool:
        return bool(self.conclusion)

    @property
    def seconds(self) -> int:
        if not (self.started and self.finished):
            return 0
        taken = datetime.fromisoformat(self.finished) - datetime.fromisoformat(self.started)
        return max(0, round(taken.total_seconds()))


def started_jobs(listed: Iterable[Any]) -> list[ListedJob]:
    """Each execution once. "Re-run failed jobs" lists the passed ones again, with their times."""
    executions: dict[tuple[str, str, str], ListedJob] = {}
    for job in sorted(map(ListedJob.from_json, listed), key=lambda job: job.attempt):
        if job.has_started:
            executions.setdefault((job.name, job.finished, job.conclusion), job)
    return list(executions.values())
