"""Giving the jobs of a stored plan their configs back. InferenceX's rows do not name them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.project import Project
from infx_actions.planning.aim import Aim
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.job import Job
from infx_actions.planning.plan.file import PlanJson, plan_jobs
from infx_actions.planning.rows import digest, without
from infx_actions.planning.serving import Serving
from infx_actions.planning.workers import ROLES
from infx_actions.planning.workloads import SCENARIOS

# A filter or a manual run's inputs can give a job other values than its config has.
_ALTERABLE = ("runner", "ep", "duration", "require-power")


def jobs_with_configs(project: Project, plan: PlanJson) -> list[Job]:
    """A stored plan's jobs, each with the key of its config."""
    lists = (entry.get("config-keys") for entry in plan["changelog_metadata"]["entries"])
    named = [str(key) for keys in lists if isinstance(keys, list) for key in keys]
    return with_configs(project, plan_jobs(plan), named)


def with_configs(
    project: Project, jobs: Sequence[Job], asked_for: Collection[str] = ()
) -> list[Job]:
    """The jobs, each with the key of the config that expands to it, if one does.

    Of configs that give the same row, those come first that a key or pattern of `asked_for` names.
    """
    fleet = Fleet(project)
    named = {key for pattern in asked_for for key in fleet.matching(pattern, "*?")}
    alike: defaultdict[str, list[Job]] = defaultdict(list)
    for job in _jobs_of_models(fleet, {job.model for job in jobs}):
        alike[_lasting_shape(job)].append(job)
    found = []
    repeats: Counter[str] = Counter()
    for job in jobs:
        fitting = _fitting_keys(fleet, job, alike[_lasting_shape(job)], named) or [""]
        # Equal rows of several configs get one of those configs each.
        content = digest(job.row)
        key = fitting[repeats[content] % len(fitting)]
        serving = Serving.from_json(fleet.config(key).data if key else {})
        own = [each for each in alike[_lasting_shape(job)] if each.config_key == key]
        found.append(replace(job, config_key=key, serving=serving, aim=_aim_of(job, own)))
        repeats[content] += 1
    return found


def _aim_of(stored: Job, alike: Sequence[Job]) -> Aim:
    """That of the item with the job's concurrencies. A trimmed search keeps only its goals."""
    alike = [job for job in alike if job.parallelism == stored.parallelism] or alike
    same = (job.aim for job in alike if job.concurrencies == stored.concurrencies)
    return next(same, Aim(alike[0].goals) if alike else Aim())


def _jobs_of_models(fleet: Fleet, models: set[str]) -> list[Job]:
    jobs: list[Job] = []
    for key, (document, *_) in fleet.sources.items():
        written = document.data[key]
        if isinstance(written, dict) and str(written.get("model")) in models:
            # A config that cannot be expanded has given no row.
            with suppress(InputError):
                jobs += expand([fleet.config(key)], Filters(SCENARIOS))
    return jobs


def _fitting_keys(fleet: Fleet, stored: Job, alike: list[Job], named: set[str]) -> list[str]:
    def can_run(label: str) -> bool:
        return stored.runner in (label, *fleet.runners.labels.get(label, ()))

    jobs = [job for job in alike if can_run(job.runner)]
    jobs = [job for job in jobs if job.config_key in named] or jobs
    for field in _ALTERABLE:
        own = stored.row.get(field) or None
        jobs = [job for job in jobs if (job.row.get(field) or None) == own] or jobs
    concs = set(stored.concurrencies)
    jobs = [job for job in jobs if concs.intersection(job.concurrencies)] or jobs
    jobs = [job for job in jobs if concs.issubset(job.concurrencies)] or jobs
    return list(dict.fromkeys(job.config_key for job in jobs))


def _lasting_shape(job: Job) -> str:
    lasting = _without_defaults(without(job.row, _ALTERABLE))
    for role in lasting.keys() & ROLES:
        lasting[role] = {"dwdp-size": 1} | _without_defaults(lasting[role])
    return Job(lasting).shape


def _without_defaults(fields: dict[str, Any]) -> dict[str, Any]:
    """A plan writes out what a config leaves off."""
    return {name: value for name, value in fields.items() if value}
