"""Which rows get an ordinary eval, and why each other row does not."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from infx_actions.core.text import listing
from infx_actions.planning.configs.formats import EvalRules
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.engine_environment import engine_environment
from infx_actions.planning.params import PARAMS, params_key
from infx_actions.planning.recipes.tree import RecipeTree
from infx_actions.planning.rows import (
    AGENTIC,
    FIXED,
    Row,
    concurrencies,
    is_multinode,
    length_name,
    scenario,
    shape,
    without,
)
from infx_actions.planning.settings import MatrixSettings

_FAMILY = ("model", "runner", "framework", "precision")
_VARIANT = (*_FAMILY, "spec-decoding", "dp-attn")
_ENVIRONMENT = "engine environment"


class EvalPolicy(NamedTuple):
    settings: MatrixSettings
    rules: EvalRules
    recipes: RecipeTree

    def can_score(self, row: Row) -> bool:
        if scenario(row) == FIXED:
            return [row["isl"], row["osl"]] in self.settings.eval_lengths
        return scenario(row) == AGENTIC

    def why_unscored(self) -> str:
        names = [length_name(*pair) for pair in self.settings.eval_lengths]
        return f"only {listing([*names, 'agentic'])} rows get evals"

    def vendor_suite(self, row: Row) -> dict[str, str] | None:
        applies = self.rules.has_suites and scenario(row) == AGENTIC
        return self.settings.vendor_suites.get(row["model-prefix"]) if applies else None


class Picks:
    """`chosen` lists row indices in the order picked; `reasons` has one for every row."""

    def __init__(self, jobs: list[MatrixJob], policy: EvalPolicy, with_agentic: bool) -> None:
        self.jobs = jobs
        # What groups are formed from: each row, with the facts about it that it does not hold.
        self._rows = [job.row for job in jobs]
        self.least = policy.settings.eval_min_conc
        self.chosen: list[int] = []
        self.reasons = [policy.why_unscored()] * len(jobs)
        self.tops = [max(concurrencies(job.row)) for job in jobs]
        kinds: dict[tuple[str, bool], list[int]] = {
            (kind, multinode): [] for kind in (FIXED, AGENTIC) for multinode in (False, True)
        }
        for index, job in enumerate(jobs):
            if policy.can_score(job.row):
                kinds[scenario(job.row), is_multinode(job.row)].append(index)
        self._top_and_median(self._high_enough(kinds[FIXED, False]))
        self._top_by_shape(kinds[FIXED, True])
        if not with_agentic:
            for index in kinds[AGENTIC, False] + kinds[AGENTIC, True]:
                self.reasons[index] = "agentic rows get evals only in a plan or with --evals-only"
            return
        single_node_key = (*_FAMILY, *policy.rules.agentic_group_fields)
        fallback_key: tuple[str, ...] = _FAMILY
        if policy.settings.split_evals_by_environment:
            for index in kinds[AGENTIC, False] + kinds[AGENTIC, True]:
                environment = engine_environment(jobs[index], policy.recipes)
                self._rows[index] = jobs[index].row | {_ENVIRONMENT: environment}
            single_node_key += (_ENVIRONMENT,)
            fallback_key += (_ENVIRONMENT,)
        self._top_by_fields(kinds[AGENTIC, False], single_node_key)
        self._top_by_shape(kinds[AGENTIC, True])
        if policy.rules.has_fallback:
            chosen = set(self.chosen)
            for group in self._groups(kinds[AGENTIC, True], _values_of(fallback_key)):
                if chosen.isdisjoint(group):
                    self._top_by_fields(group, fallback_key)

    def _groups(self, indices: list[int], key: Callable[[Row], Hashable]) -> Iterable[list[int]]:
        groups: dict[Hashable, list[int]] = {}
        for index in indices:
            groups.setdefault(key(self._rows[index]), []).append(index)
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
        return listing([*fields, PARAMS] if PARAMS in self._rows[group[0]] else fields)

    def _settle(self, group: list[int], winners: list[int], common: str) -> None:
        self.chosen += winners
        keys = dict.fromkeys(self.jobs[index].key for index in winners)
        at = listing(sorted({self.tops[index] for index in winners}))
        lost = f"the eval for its {common} runs at concurrency {at}"
        for index in group:
            own = self.jobs[index].key in keys
            self.reasons[index] = lost if own else f"{lost}, on `{next(iter(keys))}`"
        for index in winners:
            self.reasons[index] = f"the highest concurrency for its {common}"


def _deployment(row: Row) -> str:
    return shape(without(row, [_ENVIRONMENT]))


def _values_of(fields: tuple[str, ...]) -> Callable[[Row], Hashable]:
    """Nothing says which params can change a model's answers, so they split every group."""
    return lambda row: (*map(row.get, fields), params_key(row))
