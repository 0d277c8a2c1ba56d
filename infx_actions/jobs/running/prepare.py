"""A row and the settings, worked out into all that its job needs before it starts."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.core.project import Project
from infx_actions.core.text import did_you_mean
from infx_actions.jobs.dispatch.jobs import RunFacts
from infx_actions.jobs.dispatch.names import result_name
from infx_actions.jobs.running.placeholders import fill, unknown_placeholders
from infx_actions.jobs.running.settings import JobSettings, job_settings
from infx_actions.jobs.running.uploads import MOST_EXTRAS, extra_kinds
from infx_actions.jobs.running.variables import (
    additional_variables,
    extra_variables,
    is_reserved,
    row_placeholders,
    row_variables,
)
from infx_actions.jobs.serving.fitness import unfit_reason
from infx_actions.measurements.points.settings import MeasurementSettings, measurement_settings
from infx_actions.planning.aim import Aim
from infx_actions.planning.job import Job
from infx_actions.planning.settings import MatrixSettings

_NUMERIC = {"true": "1", "false": "0"}


@dataclass(frozen=True, slots=True)
class Placement:
    """Where and when a job runs."""

    runner_name: str
    # The project's folder on that runner.
    folder: Path
    run_id: str = ""
    attempt: int = 1
    check_run_id: str = ""
    # Where `dispatch.tooling` is, if it comes from another commit than the checkout.
    tooling: Path | None = None

    @classmethod
    def on_this_machine(
        cls, runner_name: str | None, folder: Path, environ: Mapping[str, str]
    ) -> "Placement":
        attempt = environ.get("GITHUB_RUN_ATTEMPT", "")
        return cls(
            runner_name or "local",
            folder,
            environ.get("GITHUB_RUN_ID", ""),
            int(attempt) if attempt.isdecimal() else 1,
            environ.get("ACTIONS_CHECK_RUN_ID", ""),
        )

    @property
    def placeholders(self) -> dict[str, str]:
        return {
            "RUNNER_NAME": self.runner_name,
            "fleet": self.runner_name.partition("_")[0],
            "folder": str(self.folder),
            "tooling": str(self.tooling or self.folder),
            "run-id": self.run_id,
            "attempt": str(self.attempt),
            "check-run-id": self.check_run_id,
            "owner": f"{os.getuid()}:{os.getgid()}",
        }


@dataclass(slots=True)
class PreparedJob(Job):
    """A job with all that it needs to start on one runner."""

    # RESULT_FILENAME.
    name: str
    settings: JobSettings
    limits: MeasurementSettings
    folder: Path
    run: RunFacts
    variables: Mapping[str, str]
    placeholders: Mapping[str, str]

    @property
    def tooling(self) -> Path:
        """The folder of the code that cleans up, verifies and post-processes."""
        return Path(self.placeholders["tooling"])

    @property
    def tooling_variables(self) -> dict[str, str]:
        """With these, Python imports that code from there, and not from the checkout."""
        if self.tooling == self.folder:
            return {}
        return {"PYTHONPATH": str(self.tooling), "PYTHONSAFEPATH": "1"}

    # The same job as a plain point at another concurrency, under the same name.
    probe_at: Callable[[int], "PreparedJob"]


def prepare_job(
    project: Project,
    job: Job,
    job_id: str,
    run: RunFacts,
    placement: Placement,
    name: str = "",
) -> PreparedJob:
    """The job with its settings and variables. Check it with `variable_findings` first."""
    settings = job_settings(project.settings, job)
    if reason := unfit_reason(job, settings):
        raise InfxError(f"{job.config_key or job.exp_name}: {reason}")
    name = name or result_name(job, placement.runner_name, job_id, placement.attempt)

    def probe_at(conc: int) -> PreparedJob:
        point = replace(job.at([conc]), aim=Aim(job.goals))
        return prepare_job(project, point, job_id, run, placement, name)

    own = row_variables(job, name, placement.runner_name, run.agentx_fast)
    own["CONFIG_KEY"] = job.config_key
    own |= _extra_variables(project, job, own)
    variables = {**own, **settings.variables, **_with_values(own), **run.variables}
    for flag in settings.numeric_flags:
        if flag in variables:
            variables[flag] = _NUMERIC.get(variables[flag], variables[flag])
    facts = placement.placeholders | run.placeholders | row_placeholders(job)
    known = variables | facts
    variables |= {key: fill(text, known) for key, text in settings.derived_variables.items()}
    variables |= additional_variables(job)
    prepared = PreparedJob(
        row=job.row,
        config_key=job.config_key,
        serving=job.serving,
        aim=job.aim,
        name=name,
        settings=settings,
        limits=measurement_settings(project.settings),
        folder=placement.folder,
        run=run,
        variables=variables,
        placeholders=variables | facts,
        probe_at=probe_at,
    )
    if fault := next(_faults(prepared), ""):
        raise project.settings.fault(("dispatch",), fault)
    return prepared


def _extra_variables(project: Project, job: Job, own: Mapping[str, str]) -> dict[str, str]:
    fields = project.settings.section("matrix", MatrixSettings).extra_fields
    variables = extra_variables(job, fields)
    for name in variables:
        if name in own or is_reserved(name):
            message = f"`{name}` belongs to the shell, the runner or the job. Rename its field."
            raise project.settings.fault(("matrix", "extra-fields"), message)
    return variables


def _with_values(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if value}


def _faults(job: PreparedJob) -> Iterator[str]:
    settings = job.settings
    texts = [*settings.derived_variables.values(), *settings.required_files]
    for kind, artifact in settings.artifacts.items():
        texts += [artifact.name, *artifact.files]
        if artifact.files and not artifact.name:
            yield f"The artifact `{kind}` has files and no `name`. Give it one."
    for text in texts:
        for name in unknown_placeholders(text, job.placeholders):
            remedy = did_you_mean(name, job.placeholders) or "See `infx dispatch env`."
            yield f"`{text}` names `{name}`, which a job of `{job.exp_name}` lacks. {remedy}"
    if len(extras := extra_kinds(settings)) > MOST_EXTRAS:
        yield (
            f"A job has {len(extras)} artifacts beside `result`, `eval`, `raw` and `logs`, and the "
            f"limit is {MOST_EXTRAS}. Put more files into fewer artifacts."
        )
