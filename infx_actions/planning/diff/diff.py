"""What a change does to each config's points."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.planning.diff.points import ComparedPoint, Pairing, pair_up, points_of
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.expansion.sweep import eval_policy, marked_for_evals
from infx_actions.planning.tables import count_points, deployment
from infx_actions.planning.workloads import SCENARIOS


class Counts(NamedTuple):
    """What an entry naming this config alone would run. `gpus` is summed over `jobs`."""

    points: int = 0
    jobs: int = 0
    evals: int = 0
    gpus: int = 0


class ConfigDiff(NamedTuple):
    key: str
    # `added`, `removed`, `changed`, or `repaired` when the base's config was broken.
    status: str
    pairing: Pairing
    before: Counts
    after: Counts
    # The shortest name that tells each (workload, deployment) from the config's others.
    names: dict[tuple[str, str], str]

    def points(self) -> Iterable[ComparedPoint]:
        """Every point that was added, removed or changed."""
        added, removed, changed = self.pairing
        return [*added, *removed, *(new for _, new in changed)]

    def scenarios(self) -> set[str]:
        return {point.job.scenario for point in self.points()}


def diffs(comparison: Comparison) -> list[ConfigDiff]:
    """What the change does to the points of each config.

    Configs that are broken at the head are left to `Comparison.edit_faults`.
    """
    base, head, found = comparison.base, comparison.head, []
    for fleet in (head, base):
        # Rows are far cheaper than points, so this refuses too many of them early.
        configs = (fleet.config(key) for key in comparison.touched if key in fleet.sources)
        expand(configs, Filters(SCENARIOS))
    for key in comparison.touched:
        if key not in head.sources:
            status = "removed"
        elif head.config(key).faults:
            continue
        elif key not in base.sources:
            status = "added"
        else:
            status = "repaired" if base.config(key).faults else "changed"
        before, after = points_of(base, key), points_of(head, key)
        pairing = pair_up(before, after)
        if any(pairing) or status == "removed":
            counts = _counts(base, key), _counts(head, key)
            found.append(ConfigDiff(key, status, pairing, *counts, _names(before + after)))
    return found


def _names(points: list[ComparedPoint]) -> dict[tuple[str, str], str]:
    short = {(p.job.workload_name, deployment(p.job)): p.job.topology for p in points}
    sharing = Counter((kind, name) for (kind, _), name in short.items())
    several = len({kind for kind, _ in short}) > 1
    names = {}
    for (kind, full), name in short.items():
        unique = name if sharing[kind, name] == 1 else full
        names[kind, full] = f"{kind} {unique}" if several else unique
    return names


def _counts(fleet: Fleet, key: str) -> Counts:
    if key not in fleet.sources:
        return Counts()
    jobs = expand([fleet.config(key)], Filters(SCENARIOS))
    evals = sum(job.runs_eval for job in marked_for_evals(jobs, eval_policy(fleet), False))
    return Counts(count_points(jobs), len(jobs), evals, sum(job.gpu_count for job in jobs))
