"""Points: one deployment at one concurrency. Changes are compared in these."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.expansion.fingerprints import resolved_recipes
from infx_actions.planning.rows import POINT_FIELDS, digest, without
from infx_actions.planning.tables import deployment
from infx_actions.planning.workloads import SCENARIOS


class ComparedPoint(NamedTuple):
    job: MatrixJob
    conc: int
    # All that decides what runs, the recipe included, by dotted name.
    fields: dict[str, Any]
    identity: str


class Pairing(NamedTuple):
    added: list[ComparedPoint]
    removed: list[ComparedPoint]
    # (before, after)
    changed: list[tuple[ComparedPoint, ComparedPoint]]


def points_of(fleet: Fleet, key: str) -> list[ComparedPoint]:
    """The points of a config; none if it is absent or broken."""
    points = []
    for job in expand([fleet.config(key)], Filters(SCENARIOS)) if key in fleet.sources else ():
        beside_row = job.serving.to_json() | job.aim.as_written()
        fields = dict(_flattened("", without(job.row, POINT_FIELDS) | beside_row))
        for name, for_evals in (("recipe", False), ("eval-recipe", True)):
            for index, recipe in enumerate(resolved_recipes(job, fleet.recipes, for_evals)):
                fields.update(_flattened(f"{name}{f'[{index}]' if index else ''}.", recipe))
        identity = digest(fields)
        points += [ComparedPoint(job, conc, fields, identity) for conc in job.concurrencies]
    return points


def _flattened(prefix: str, mapping: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from _flattened(f"{prefix}{key}.", value)
        elif value != []:
            yield prefix + key, value


def changed_fields(before: ComparedPoint, after: ComparedPoint) -> dict[str, tuple[Any, Any]]:
    pairs = {n: (before.fields.get(n), after.fields.get(n)) for n in before.fields | after.fields}
    return {name: pair for name, pair in pairs.items() if repr(pair[0]) != repr(pair[1])}


def _tensor_sizes(point: ComparedPoint) -> Hashable:
    job = point.job
    return (
        tuple(worker.tp for worker in job.workers) if job.workload.makes_tokens else job.gpu_count
    )


# Ever looser ways for two points to be the same one, before and after an edit.
_LIKENESSES: tuple[Callable[[ComparedPoint], Hashable], ...] = (
    lambda point: point.identity,
    lambda point: deployment(point.job),
    lambda point: point.job.topology,
    _tensor_sizes,
)


def pair_up(before: list[ComparedPoint], after: list[ComparedPoint]) -> Pairing:
    removed, added, changed = dict(enumerate(before)), dict(enumerate(after)), {}
    for likeness in _LIKENESSES:
        waiting: dict[Hashable, deque[int]] = {}
        for index, point in removed.items():
            slot = (point.job.workload_name, point.conc, likeness(point))
            waiting.setdefault(slot, deque()).append(index)
        for index, point in list(added.items()):
            if partners := waiting.get((point.job.workload_name, point.conc, likeness(point))):
                old, new = removed.pop(partners.popleft()), added.pop(index)
                if old.identity != new.identity:
                    changed[index] = (old, new)
    return Pairing([*added.values()], [*removed.values()], [changed[i] for i in sorted(changed)])
