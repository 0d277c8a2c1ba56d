"""Marking rows for evals, under either policy."""

from collections.abc import Hashable

from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.eval_picks import EvalPolicy, Picks
from infx_actions.planning.job import Job
from infx_actions.planning.rows import EVAL_FIELDS, Row


def mark_default(
    jobs: list[MatrixJob], policy: EvalPolicy, with_agentic: bool = False
) -> list[MatrixJob]:
    """Every row, with `run-eval` set. A row with a vendor's suite may get an eval-only copy."""
    picks = Picks(jobs, policy, with_agentic or policy.rules.agentic_by_default)
    marked = [
        _vendor_eval(job, policy) or job.marked({"run-eval": False}, reason)
        for job, reason in zip(jobs, picks.reasons, strict=True)
    ]
    for index in picks.chosen:
        job = _ordinary_eval(jobs[index], policy, picks.reasons[index])
        if marked[index].runs_eval:
            marked.append(as_eval_only(job))
        else:
            marked[index] = job
    return without_collisions(marked, policy)


def mark_all(jobs: list[MatrixJob], policy: EvalPolicy) -> list[MatrixJob]:
    """Every row that can be scored, multi-node rows of one deployment merged into one."""
    marked: list[MatrixJob] = []
    merged_at: dict[str, int] = {}
    for job in jobs:
        if not policy.can_score(job):
            marked.append(job.marked({"run-eval": False}, policy.why_unscored()))
            continue
        if vendor := _vendor_eval(job, policy):
            marked.append(as_eval_only(vendor))
        index = len(marked)
        if job.is_multinode:
            index = merged_at.setdefault(job.shape, index)
            first = marked[index] if index < len(marked) else job
            values = sorted({*first.concurrencies, *job.concurrencies})
            job = first.at(values)
        job = _ordinary_eval(job, policy, "every eval was asked for")
        if job.is_multinode and job.workload.whole_item_on_several_nodes:
            job = job.with_fields({"eval-all-concs": True}, drop=["eval-conc"])
        marked[index : index + 1] = [job]
    return without_collisions(marked, policy)


def as_eval_only(job: MatrixJob) -> MatrixJob:
    return job.with_fields({"eval-only": True}, drop=["require-power"])


def selected(jobs: list[MatrixJob]) -> list[MatrixJob]:
    return [as_eval_only(job) for job in jobs if job.runs_eval]


def without_collisions(jobs: list[MatrixJob], policy: EvalPolicy) -> list[MatrixJob]:
    """Score each deployment once at each concurrency, on a row without KV offload if any."""
    if not policy.rules.scores_each_topology_once:
        return jobs
    claimed: dict[Hashable, str] = {}
    result: list[MatrixJob | None] = list(jobs)
    asking = [index for index, job in enumerate(jobs) if job.runs_eval]
    for index in sorted(asking, key=lambda i: jobs[i].kv_offloading != "none"):
        job = jobs[index]
        identity, wanted = _eval_identity(job), job.eval_concurrencies
        free = [value for value in wanted if (identity, value) not in claimed]
        if not free:
            reason = f"`{claimed[identity, wanted[0]]}` runs the same eval"
            loser = job.marked({"run-eval": False}, reason, drop=EVAL_FIELDS)
            result[index] = None if job.is_eval else loser
        elif free != wanted:
            result[index] = job.at(free)
        claimed |= {(identity, value): job.config_key for value in free}
    return [job for job in result if job]


def _eval_identity(job: Job) -> Hashable:
    return (
        (job.model, job.model_prefix, job.runner, job.framework, job.precision, job.spec_decoding),
        (job.eval_framework, job.eval_suite, job.isl, job.osl),
        (job.disagg, job.params_key),
        tuple((w.tp, w.ep, w.dp_attention, w.replicas) for w in job.workers),
    )


def _ordinary_eval(job: MatrixJob, policy: EvalPolicy, reason: str) -> MatrixJob:
    suite = {"eval-framework": policy.settings.eval_framework, "eval-suite": ""}
    return _marked(job, suite if policy.rules.has_suites else {}, reason)


def _vendor_eval(job: MatrixJob, policy: EvalPolicy) -> MatrixJob | None:
    if not (vendor := policy.vendor_suite(job)):
        return None
    suite = {"eval-framework": vendor["framework"], "eval-suite": vendor["suite"]}
    return _marked(job, suite, f"every point of this model runs `{vendor['suite']}`")


def _marked(job: MatrixJob, suite: Row, reason: str) -> MatrixJob:
    at = {"eval-conc": max(job.concurrencies)} if job.is_multinode else {}
    return job.marked({"run-eval": True} | suite | at, reason)
