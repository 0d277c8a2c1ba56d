"""Which config a row comes from. A row does not say, since InferenceX's do not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.project import Project
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.plan.file import PlanJson
from infx_actions.planning.rows import SCENARIOS, Row, concurrencies, digest, shape, without

# A filter or a manual run's inputs can give a row other values than its config has.
_ALTERABLE = ("runner", "ep", "duration", "require-power")


def config_keys(
    project: Project, rows: Sequence[Row], asked_for: Collection[str] = ()
) -> list[str]:
    """The key of each row; empty where no config fits.

    Of configs that give the same row, those come first that a key or pattern of `asked_for` names.
    """
    fleet = Fleet(project)
    named = {key for pattern in asked_for for key in fleet.matching(pattern, "*?")}
    alike: defaultdict[str, list[MatrixJob]] = defaultdict(list)
    for job in _jobs_of_models(fleet, [row["model"] for row in rows]):
        alike[_lasting_shape(job.row)].append(job)
    keys = []
    repeats: Counter[str] = Counter()
    for row in rows:
        fitting = _fitting_keys(fleet, row, alike[_lasting_shape(row)], named) or [""]
        # Equal rows of several configs get one of those configs each.
        content = digest(row)
        keys.append(fitting[repeats[content] % len(fitting)])
        repeats[content] += 1
    return keys


def keys_in_entries(plan: PlanJson) -> list[str]:
    entries = plan["changelog_metadata"]["entries"]
    lists = (entry.get("config-keys") for entry in entries)
    return [str(key) for keys in lists if isinstance(keys, list) for key in keys]


def _jobs_of_models(fleet: Fleet, models: Sequence[str]) -> list[MatrixJob]:
    jobs, wanted = [], set(models)
    for key, (document, *_) in fleet.sources.items():
        written = document.data[key]
        if isinstance(written, dict) and str(written.get("model")) in wanted:
            # A config that cannot be expanded has given no row.
            with suppress(InputError):
                jobs += expand([fleet.config(key)], Filters(SCENARIOS))
    return jobs


def _fitting_keys(fleet: Fleet, row: Row, alike: list[MatrixJob], named: set[str]) -> list[str]:
    def can_run(label: str) -> bool:
        return row["runner"] in (label, *fleet.runners.labels.get(label, ()))

    jobs = [job for job in alike if can_run(job.row["runner"])]
    jobs = [job for job in jobs if job.key in named] or jobs
    for field in _ALTERABLE:
        own = row.get(field) or None
        jobs = [job for job in jobs if (job.row.get(field) or None) == own] or jobs
    concs = set(concurrencies(row))
    jobs = [job for job in jobs if concs.intersection(concurrencies(job.row))] or jobs
    jobs = [job for job in jobs if concs.issubset(concurrencies(job.row))] or jobs
    return list(dict.fromkeys(job.key for job in jobs))


def _lasting_shape(row: Row) -> str:
    lasting = _without_defaults(without(row, _ALTERABLE))
    for role in lasting.keys() & {"prefill", "decode"}:
        lasting[role] = {"dwdp-size": 1} | _without_defaults(lasting[role])
    return shape(lasting)


def _without_defaults(fields: dict[str, Any]) -> dict[str, Any]:
    """A plan writes out what a config leaves off."""
    return {name: value for name, value in fields.items() if value}
