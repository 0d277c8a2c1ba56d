"""Which rows get an ordinary eval, and why each other row does not."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from infx_actions.core.text import listing
from infx_actions.planning.configs.formats import EvalRules
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.engine_environment import engine_environment
from infx_actions.planning.job import Job
from infx_actions.planning.params import PARAMS
from infx_actions.planning.recipes.tree import RecipeTree
from infx_actions.planning.settings import MatrixSettings
from infx_actions.planning.workloads import length_name

_FAMILY = ("model", "runner", "framework", "precision")
_VARIANT = (*_FAMILY, "spec-decoding", "dp-attn")
_ENVIRONMENT = "engine environment"


class EvalPolicy(NamedTuple):
    settings: MatrixSettings
    rules: EvalRules
    recipes: RecipeTree

    def can_score(self, job: Job) -> bool:
        if job.workload.has_lengths:
            return [job.isl, job.osl] in self.settings.eval_lengths
        return job.workload.makes_tokens

    def why_unscored(self) -> str:
        names = [length_name(*pair) for pair in self.settings.eval_lengths]
        return f"only {listing([*names, 'agentic'])} rows get evals"

    def vendor_suite(self, job: Job) -> dict[str, str] | None:
        applies = self.rules.has_suites and job.workload.is_timed
        return self.settings.vendor_suites.get(job.model_prefix) if applies else None


class Picks:
    """The jobs that get an ordinary eval.

    `chosen` lists row indices in the order picked; `reasons` has one for every row.
    """

    def __init__(self, jobs: list[MatrixJob], policy: EvalPolicy, with_agentic: bool) -> None:
        self.jobs = jobs
        # What groups are formed from: each job, with the facts about it that its row does not hold.
        self._facts = list(jobs)
        self.least = policy.settings.eval_min_conc
        self.chosen: list[int] = []
        self.reasons = [policy.why_unscored()] * len(jobs)
        self.tops = [max(job.concurrencies) for job in jobs]
        # The jobs that can be scored, by whether they span nodes.
        fixed: dict[bool, list[int]] = {False: [], True: []}
        agentic: dict[bool, list[int]] = {False: [], True: []}
        for index, job in enumerate(jobs):
            if policy.can_score(job):
                (fixed if job.workload.has_lengths else agentic)[job.is_multinode].append(index)
        self._top_and_median(self._high_enough(fixed[False]))
        self._top_by_shape(fixed[True])
        if not with_agentic:
            for index in agentic[False] + agentic[True]:
                self.reasons[index] = "agentic rows get evals only in a plan or with --evals-only"
            return
        single_node_key = (*_FAMILY, *policy.rules.agentic_group_fields)
        fallback_key: tuple[str, ...] = _FAMILY
        if policy.settings.split_evals_by_environment:
            for index in agentic[False] + agentic[True]:
                environment = engine_environment(jobs[index], policy.recipes)
                self._facts[index] = jobs[index].with_fields({_ENVIRONMENT: environment})
            single_node_key += (_ENVIRONMENT,)
            fallback_key += (_ENVIRONMENT,)
        self._top_by_fields(agentic[False], single_node_key)
        self._top_by_shape(agentic[True])
        if policy.rules.has_fallback:
            chosen = set(self.chosen)
            for group in self._groups(agentic[True], _values_of(fallback_key)):
                if chosen.isdisjoint(group):
                    self._top_by_fields(group, fallback_key)

    def _groups(self, indices: list[int], key: Callable[[Job], Hashable]) -> Iterable[list[int]]:
        groups: dict[Hashable, list[int]] = {}
        for index in indices:
            groups.setdefault(key(self._facts[index]), []).append(index)
        return groups.values()

    def _high_enough(self, indices: list[int]) -> list[int]:
        reason = f"evals need a concurrency of {self.least} or more"
        for index in indices:
            self.reasons[index] = reason
        return [index for index in indices if self.tops[index] >= self.least]

    def _top_and_median(self, indices: list[int]) -> None:
        for group in self._groups(indices, _values_of(_VARIANT)):
            common = self._named(_VARIANT, group)
            values = sorted({self.tops[index] for index in group})
            wanted = {values[len(values) // 2]: "upper-median", values[-1]: "highest"}
            winners = [index for index in group if self.tops[index] in wanted]
            self._settle(group, winners, common)
            for index in winners:
                rank = wanted[self.tops[index]]
                self.reasons[index] = f"the {rank} concurrency for its {common}"

    def _top_by_fields(self, indices: list[int], fields: tuple[str, ...]) -> None:
        for group in self._groups(indices, _values_of(fields)):
            self._settle(group, [max(group, key=self.tops.__getitem__)], self._named(fields, group))

    def _top_by_shape(self, indices: list[int]) -> None:
        for group in self._groups(indices, _deployment):
            if eligible := self._high_enough(group):
                self._settle(eligible, [max(eligible, key=self.tops.__getitem__)], "deployment")

    def _named(self, fields: tuple[str, ...], group: list[int]) -> str:
        return listing([*fields, PARAMS] if self.jobs[group[0]].params else fields)

    def _settle(self, group: list[int], winners: list[int], common: str) -> None:
        self.chosen += winners
        keys = dict.fromkeys(self.jobs[index].config_key for index in winners)
        at = listing(sorted({self.tops[index] for index in winners}))
        lost = f"the eval for its {common} runs at concurrency {at}"
        for index in group:
            own = self.jobs[index].config_key in keys
            self.reasons[index] = lost if own else f"{lost}, on `{next(iter(keys))}`"
        for index in winners:
            self.reasons[index] = f"the highest concurrency for its {common}"


def _deployment(job: Job) -> str:
    return (job.with_fields({}, drop=[_ENVIRONMENT]) if _ENVIRONMENT in job.row else job).shape


def _values_of(fields: tuple[str, ...]) -> Callable[[Job], Hashable]:
    """Nothing says which params can change a model's answers, so they split every group."""
    return lambda job: (*map(job.row.get, fields), job.params_key)
