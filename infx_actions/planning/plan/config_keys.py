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
    curves: dict[tuple[str, str], _PossibleSources] = {}
    for job in jobs:
        shape = _lasting_shape(job)
        curve = shape, repr([job.row.get(field) for field in _ALTERABLE])
        if curve not in curves:
            fitting = _fitting_jobs(fleet, job, alike[shape], named)
            curves[curve] = _PossibleSources(job, alike[shape], fitting)
        keys = curves[curve].keys_for(job) or [""]
        # Equal rows of several configs get one of those configs each.
        content = digest(job.row)
        key = keys[repeats[content] % len(keys)]
        serving = Serving.from_json(fleet.config(key).data if key else {})
        aim = curves[curve].aim_of(job, key)
        found.append(replace(job, config_key=key, serving=serving, aim=aim))
        repeats[content] += 1
    return found


class _PossibleSources:
    """The expanded jobs behind stored ones that differ only in their concurrencies.

    They are indexed once, since a search for each stored job would grow with a curve's square.
    """

    def __init__(self, stored: Job, alike: Sequence[Job], fitting: Sequence[Job]) -> None:
        self._fitting = fitting
        self._all_keys = list(dict.fromkeys(job.config_key for job in fitting))
        self._places_by_conc: defaultdict[int, list[int]] = defaultdict(list)
        for place, job in enumerate(fitting):
            for conc in job.concurrencies:
                self._places_by_conc[conc].append(place)
        same_layout = [job for job in alike if job.parallelism == stored.parallelism]
        # The first job of a config counts, and one of the same layout before any other.
        matched = {job.config_key for job in same_layout}
        own = [*same_layout, *(job for job in alike if job.config_key not in matched)][::-1]
        self._aims = {(job.config_key, *job.concurrencies): job.aim for job in own}
        self._goals = {job.config_key: job.goals for job in own}

    def keys_for(self, stored: Job) -> list[str]:
        """The configs with all of its concurrencies, else those with some, else all."""
        concs = set(stored.concurrencies)
        places = sorted({place for conc in concs for place in self._places_by_conc[conc]})
        jobs = [self._fitting[place] for place in places]
        jobs = [job for job in jobs if concs.issubset(job.concurrencies)] or jobs
        return list(dict.fromkeys(job.config_key for job in jobs)) or self._all_keys

    def aim_of(self, stored: Job, key: str) -> Aim:
        """That of the item with the job's concurrencies. A trimmed search keeps only its goals."""
        return self._aims.get((key, *stored.concurrencies), Aim(self._goals.get(key, ())))


def _jobs_of_models(fleet: Fleet, models: set[str]) -> list[Job]:
    jobs: list[Job] = []
    for key, (document, *_) in fleet.sources.items():
        written = document.data[key]
        if isinstance(written, dict) and str(written.get("model")) in models:
            # A config that cannot be expanded has given no row.
            with suppress(InputError):
                jobs += expand([fleet.config(key)], Filters(SCENARIOS))
    return jobs


def _fitting_jobs(fleet: Fleet, stored: Job, alike: list[Job], named: set[str]) -> list[Job]:
    def can_run(label: str) -> bool:
        return stored.runner in (label, *fleet.runners.labels.get(label, ()))

    jobs = [job for job in alike if can_run(job.runner)]
    jobs = [job for job in jobs if job.config_key in named] or jobs
    for field in _ALTERABLE:
        own = stored.row.get(field) or None
        jobs = [job for job in jobs if (job.row.get(field) or None) == own] or jobs
    return jobs


def _lasting_shape(job: Job) -> str:
    lasting = _without_defaults(without(job.row, _ALTERABLE))
    for role in lasting.keys() & ROLES:
        lasting[role] = {"dwdp-size": 1} | _without_defaults(lasting[role])
    return Job(lasting).shape


def _without_defaults(fields: dict[str, Any]) -> dict[str, Any]:
    """A plan writes out what a config leaves off."""
    return {name: value for name, value in fields.items() if value}
