"""Marking rows for evals, under either policy."""

from collections.abc import Hashable

from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.eval_picks import EvalPolicy, Picks
from infx_actions.planning.params import params_key
from infx_actions.planning.rows import (
    EVAL_FIELDS,
    FIXED,
    Row,
    concurrencies,
    eval_concurrencies,
    is_multinode,
    scenario,
    shape,
    with_concurrencies,
    without,
)

_IDENTITY = ("model", "model-prefix", "runner", "framework", "precision", "spec-decoding")
_WORKLOAD = ("eval-framework", "eval-suite", "isl", "osl")
_TOPOLOGY = ("tp", "ep", "dp-attn", "num-worker")


def mark_default(
    jobs: list[MatrixJob], policy: EvalPolicy, with_agentic: bool = False
) -> list[MatrixJob]:
    """Every row, with `run-eval` set. A row with a vendor's suite may get an eval-only copy."""
    picks = Picks(jobs, policy, with_agentic or policy.rules.agentic_by_default)
    marked = [
        _vendor_eval(job, policy) or MatrixJob(job.item, job.row | {"run-eval": False}, reason)
        for job, reason in zip(jobs, picks.reasons, strict=True)
    ]
    for index in picks.chosen:
        job = _ordinary_eval(jobs[index], policy, picks.reasons[index])
        if marked[index].row["run-eval"]:
            marked.append(as_eval_only(job))
        else:
            marked[index] = job
    return without_collisions(marked, policy)


def mark_all(jobs: list[MatrixJob], policy: EvalPolicy) -> list[MatrixJob]:
    """Every row that can be scored, multi-node rows of one deployment merged into one."""
    marked: list[MatrixJob] = []
    merged_at: dict[str, int] = {}
    for job in jobs:
        if not policy.can_score(job.row):
            marked.append(MatrixJob(job.item, job.row | {"run-eval": False}, policy.why_unscored()))
            continue
        if vendor := _vendor_eval(job, policy):
            marked.append(as_eval_only(vendor))
        index = len(marked)
        if is_multinode(job.row):
            index = merged_at.setdefault(shape(job.row), index)
            first = marked[index] if index < len(marked) else job
            values = sorted({*first.row["conc"], *job.row["conc"]})
            job = first.with_row(first.row | {"conc": values})
        job = _ordinary_eval(job, policy, "every eval was asked for")
        if is_multinode(job.row) and scenario(job.row) == FIXED:
            job = job.with_row(without(job.row, ["eval-conc"]) | {"eval-all-concs": True})
        marked[index : index + 1] = [job]
    return without_collisions(marked, policy)


def as_eval_only(job: MatrixJob) -> MatrixJob:
    return job.with_row(without(job.row, ["require-power"]) | {"eval-only": True})


def selected(jobs: list[MatrixJob]) -> list[MatrixJob]:
    return [as_eval_only(job) for job in jobs if job.row.get("run-eval")]


def without_collisions(jobs: list[MatrixJob], policy: EvalPolicy) -> list[MatrixJob]:
    """Score each deployment once at each concurrency, on a row without KV offload if any."""
    if not policy.rules.scores_each_topology_once:
        return jobs
    claimed: dict[Hashable, str] = {}
    result: list[MatrixJob | None] = list(jobs)
    asking = [index for index, job in enumerate(jobs) if job.row.get("run-eval")]
    for index in sorted(asking, key=lambda i: jobs[i].row.get("kv-offloading", "none") != "none"):
        job = jobs[index]
        identity, wanted = _eval_identity(job.row), eval_concurrencies(job.row)
        free = [value for value in wanted if (identity, value) not in claimed]
        if not free:
            reason = f"`{claimed[identity, wanted[0]]}` runs the same eval"
            loser = MatrixJob(job.item, without(job.row, EVAL_FIELDS) | {"run-eval": False}, reason)
            result[index] = None if job.row.get("eval-only") else loser
        elif free != wanted:
            result[index] = job.with_row(with_concurrencies(job.row, free))
        claimed |= {(identity, value): job.key for value in free}
    return [job for job in result if job]


def _eval_identity(row: Row) -> Hashable:
    workers = [row["prefill"], row["decode"]] if is_multinode(row) else [row]
    topology = tuple(tuple(map(worker.get, _TOPOLOGY)) for worker in workers)
    return (
        *map(row.get, _IDENTITY + _WORKLOAD),
        row.get("disagg", False),
        topology,
        params_key(row),
    )


def _ordinary_eval(job: MatrixJob, policy: EvalPolicy, reason: str) -> MatrixJob:
    suite = {"eval-framework": policy.settings.eval_framework, "eval-suite": ""}
    return _marked(job, suite if policy.rules.has_suites else {}, reason)


def _vendor_eval(job: MatrixJob, policy: EvalPolicy) -> MatrixJob | None:
    if not (vendor := policy.vendor_suite(job.row)):
        return None
    suite = {"eval-framework": vendor["framework"], "eval-suite": vendor["suite"]}
    return _marked(job, suite, f"every point of this model runs `{vendor['suite']}`")


def _marked(job: MatrixJob, suite: Row, reason: str) -> MatrixJob:
    at = {"eval-conc": max(concurrencies(job.row))} if is_multinode(job.row) else {}
    return MatrixJob(job.item, job.row | {"run-eval": True} | suite | at, reason)
