"""From a plan and a decision to a canary and shards that fit GitHub."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from infx_actions.core.errors import InfxError
from infx_actions.core.settings import Settings
from infx_actions.core.text import shorten
from infx_actions.jobs.dispatch.canary import choose_canary
from infx_actions.jobs.dispatch.carried import CarryOver, JobOrigin
from infx_actions.jobs.dispatch.jobs import (
    ATTEMPT,
    COPIES,
    LATE,
    LONGEST_MINUTES,
    MATRIX_JOBS,
    STAGES,
    RunFacts,
    Schedule,
    ScheduledJob,
    Shard,
    cut_into_shards,
)
from infx_actions.jobs.dispatch.names import canary_name, job_name, matrix_name
from infx_actions.jobs.dispatch.priority import Priorities
from infx_actions.jobs.dispatch.settings import DispatchSettings, dispatch_settings
from infx_actions.jobs.dispatch.sharing import with_shared_servers
from infx_actions.jobs.running.settings import job_settings
from infx_actions.planning.aim import MOST_PROBES
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.job import Job
from infx_actions.planning.rows import digest

# With this, 256 entries stay far below the size of one job's outputs.
LABEL_CHARACTERS = 256


def job_ids(jobs: Iterable[Job]) -> Iterator[str]:
    """An id for each job that depends on its row, and differs even for equal rows."""
    used: set[str] = set()
    tries: Counter[str] = Counter()
    for job in jobs:
        content = digest(job.row)
        while (candidate := digest([content, tries[content]])[:8]) in used:
            tries[content] += 1
        used.add(candidate)
        yield candidate


def schedule(
    planned: Sequence[Job],
    decision: Decision,
    priorities: Priorities,
    settings: Settings,
    run_key: str,
    carry_over: CarryOver | None = None,
) -> Schedule:
    """The jobs as a canary, shards and carried jobs.

    `run_key` tells this run and attempt from every other.
    """
    planned = planned if decision.sweep else []
    carry_over = carry_over or CarryOver()
    require_room_in_a_run(planned, carry_over)
    sweep_settings = dispatch_settings(settings)
    skips_queue = priorities.skips_queue and sweep_settings.skip_queue_label
    skip_queue_pr = decision.pr_number if skips_queue else None
    jobs = []
    for job, job_id in zip(planned, job_ids(planned), strict=True):
        priority, token = priorities.of(job), digest([run_key, job_id])[:32]
        labels = _runs_on(job, f"ci-job-{priority}-{token}", skip_queue_pr, sweep_settings)
        own = job_settings(settings, job)
        jobs.append(
            ScheduledJob(
                id=job_id,
                name=job_name(job, priority),
                priority=priority,
                queue_token=token,
                skip_queue_pr=skip_queue_pr,
                runs_on=labels,
                timeout_minutes=_time_limit(job, own.timeout_minutes),
                row=job.row,
                cleanup=own.runner_cleanup,
                download=own.download,
                config_key=job.config_key,
                serving=job.serving,
                aim=job.aim,
                key=carry_over.keys.get(job_id, ""),
                origin=carry_over.origins.get(job_id),
                awaited_run=carry_over.awaited.get(job_id, 0),
            )
        )
    # A check replaces any other of its name, which could hide a failure.
    uses = Counter(job.name for job in jobs)
    jobs = [replace(j, name=f"{j.name} [{j.id}]") if uses[j.name] > 1 else j for j in jobs]
    carried = [job for job in jobs if job.origin]
    awaited = [job for job in jobs if job.awaited_run]
    jobs = [job for job in jobs if not (job.origin or job.awaited_run)]
    index = choose_canary(jobs) if decision.kind.canary else None
    canary = None if index is None else jobs.pop(index)
    return Schedule(canary, _shards(jobs), run_facts(decision), carried, awaited=awaited)


def with_awaited_settled(
    planned: Schedule, origins: Mapping[str, JobOrigin], settings: Settings
) -> Schedule:
    """The schedule in which each awaited job is carried from its origin, or runs after all."""
    carried = [replace(job, origin=origins[job.id]) for job in planned.awaited if job.id in origins]
    to_run = [job for job in planned.awaited if job.id not in origins]
    late = Schedule(None, [*cut_into_shards(LATE, LATE, to_run)], planned.run)
    shards = [*planned.shards, *with_shared_servers(late, settings).shards]
    return replace(planned, shards=shards, carried=[*planned.carried, *carried], awaited=[])


def _time_limit(job: Job, minutes: int) -> int:
    """The setting's minutes are for one point."""
    return min(minutes * MOST_PROBES, max(minutes, LONGEST_MINUTES)) if job.search else minutes


def run_facts(decision: Decision) -> RunFacts:
    options = decision.options
    variables = {
        "EVAL_LIMIT": options.eval_limit,
        "SWEBENCH_GEN_MODE": options.swebench_gen_mode,
        "POWER_PRODUCER_SHA": options.power_producer_sha,
    }
    return RunFacts(
        agentx_fast=decision.kind.agentx_fast,
        pr_number=decision.pr_number,
        head_sha=decision.head_sha or decision.checkout_sha,
        checkout_sha=decision.checkout_sha,
        test_name=options.test_name,
        variables={name: value for name, value in variables.items() if value},
    )


def _runs_on(
    job: Job, queue_label: str, skip_queue_pr: int | None, settings: DispatchSettings
) -> list[str]:
    labels = list(settings.runs_on) or [job.runner]
    for label in labels:
        if not re.fullmatch(rf"[\w .:/@+=-]{{1,{LABEL_CHARACTERS}}}", label):
            raise InfxError(
                f"`{shorten(label)}` cannot be a runner label. Use at most {LABEL_CHARACTERS} "
                "letters, digits, spaces and `_.:/@+=-`."
            )
    if settings.runs_on or not settings.scheduler:
        return labels
    skipping = [f"ci-skip-queue-pr-{skip_queue_pr}"] if skip_queue_pr else []
    nodes = [f"nodes:{job.node_count or 1}"] if settings.node_label else []
    return ["self-hosted", *labels, *nodes, queue_label, f"ci-attempt-{ATTEMPT}", *skipping]


def require_room_in_a_run(planned: Sequence[Job], carry_over: CarryOver | None) -> None:
    """A quick refusal of too many jobs, for before the work on each of them."""
    # One may become the canary.
    _require_room(planned, spared=len((carry_over or CarryOver()).origins) + 1)


def _require_room(jobs: Sequence[Job], spared: int = 0) -> None:
    """Refuses jobs that need more matrices than a run holds, even without `spared` of them."""
    if len(jobs) <= MATRIX_JOBS:
        return
    needed: Counter[str] = Counter()
    for (is_eval, _), count in Counter((job.is_eval, matrix_name(job)) for job in jobs).items():
        needed[STAGES[is_eval]] += math.ceil(max(count - spared, 0) / MATRIX_JOBS)
    for stage, count in needed.items():
        if count > MATRIX_JOBS:
            raise InfxError(
                f"The {stage} need {count} matrices, and one run holds {MATRIX_JOBS}. Split the "
                "change over several pull requests."
            )


def _shards(jobs: Iterable[ScheduledJob]) -> list[Shard]:
    matrices: dict[str, list[ScheduledJob]] = {}
    # GitHub queues a matrix in its order, so priorities count even without a scheduler.
    for job in sorted(jobs, key=lambda job: -Decimal(job.priority)):
        matrices.setdefault(matrix_name(job), []).append(job)
    shards = [
        shard
        for name, members in matrices.items()
        for shard in cut_into_shards(name, STAGES[members[0].is_eval], members)
    ]
    _require_room([job for members in matrices.values() for job in members])
    return sorted(shards, key=lambda shard: STAGES.index(shard.stage))


def shard_entries(planned: Schedule, stage: str) -> list[dict[str, str]] | None:
    """A stage's shards as a GitHub matrix; None if it has none."""
    shards = (each for each in planned.every_shard if each.stage == stage and each.started_jobs)
    return [{"id": shard.id, "name": shard.name} for shard in shards] or None


def workflow_outputs(planned: Schedule) -> dict[str, object]:
    """What the workflow starts. A stage with no jobs is empty text, never an empty matrix."""
    every_job = [*planned.jobs, *planned.carried, *planned.awaited]
    evals = sum(job.is_eval for job in every_job)
    outputs: dict[str, object] = {
        stage: shard_entries(planned, stage) for stage in (*STAGES, COPIES)
    }
    canary = planned.canary
    outputs["canary"] = canary and canary.matrix_entry() | {
        "name": f"{canary_name(canary)} / {canary.name}"
    }
    outputs["carried"] = [job.copy_entry() for job in planned.carried] or None
    return outputs | {
        "awaited-jobs": len(planned.awaited),
        "jobs": len(every_job),
        "eval-jobs": evals,
    }
