"""Entries to jobs: each config and scenario is benchmarked once and evaluated once."""

from typing import NamedTuple

from infx_actions.core import limits
from infx_actions.core.errors import InputError
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import Config, MatrixJob
from infx_actions.planning.expansion.eval_marks import selected, without_collisions
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.expansion.sweep import eval_policy, marked_for_evals
from infx_actions.planning.plan.entries import Entry


class Modifiers(NamedTuple):
    """What the labels of a pull request change about its plan."""

    trim_conc: bool = False
    all_evals: bool = False
    evals_only: bool = False


class Selection(NamedTuple):
    throughput: list[MatrixJob]
    evals: list[MatrixJob]
    # Every row that was considered for an eval, with the reason for its outcome.
    considered: list[MatrixJob]


def select(entries: list[Entry], fleet: Fleet, modifiers: Modifiers) -> Selection:
    policy = eval_policy(fleet)
    benchmarked: set[tuple[str, str]] = set()
    evaluated: set[tuple[str, str]] = set()
    throughput, considered = [], []
    for entry in sorted(entries, key=lambda entry: not entry.has("all-evals")):
        if not (modifiers.evals_only or entry.has("evals-only") or entry.has("all-evals")):
            for jobs in _claim(entry, fleet, benchmarked):
                throughput += jobs
        if not (entry.has("append-only") or entry.has("no-evals")):
            for jobs in _claim(entry, fleet, evaluated):
                marked = marked_for_evals(
                    jobs, policy, modifiers.all_evals or entry.has("all-evals")
                )
                considered += [_wide_enough(job, entry) for job in marked]
        if max(len(throughput), len(considered)) > limits.ROWS:
            message = f"The plan passes the limit of {limits.ROWS:,} rows. Name fewer configs."
            raise InputError([entry.finding("limit", "config-keys", message)])
    if len(entries) > 1:
        considered = without_collisions(considered, policy)
    return Selection(throughput, selected(considered), considered)


def _claim(entry: Entry, fleet: Fleet, claimed: set[tuple[str, str]]) -> list[list[MatrixJob]]:
    """Configs that still need the same scenarios expand together, and so share their evals."""
    groups: dict[tuple[str, ...], list[Config]] = {}
    for key in entry.keys:
        if needed := tuple(name for name in entry.scenarios if (key, name) not in claimed):
            claimed.update((key, name) for name in needed)
            groups.setdefault(needed, []).append(fleet.config(key))
    return [expand(configs, Filters(scenarios)) for scenarios, configs in groups.items()]


def _wide_enough(job: MatrixJob, entry: Entry) -> MatrixJob:
    least = entry.data.get("eval-min-prefill-ep", 1)
    if job.runs_eval and job.is_multinode and job.workers[0].ep < least:
        reason = f"its prefill ep is below the entry's eval-min-prefill-ep of {least}"
        return job.marked({"run-eval": False}, reason)
    return job
