"""All that can name a file for a job: its commands, its config, and what the settings declare."""

import re
from typing import NamedTuple

from infx_actions.jobs.inputs.recipes import recipe_names
from infx_actions.jobs.inputs.starts import JobStart, Starts
from infx_actions.jobs.running.placeholders import fill
from infx_actions.jobs.running.settings import job_settings
from infx_actions.jobs.running.variables import additional_variables, extra_variables
from infx_actions.planning.settings import MatrixSettings

_CHECKOUT_VARIABLE = re.compile(r"^\$\{?(?:PWD|GITHUB_WORKSPACE)\}?")


class Sources(NamedTuple):
    """All that decides a job's files. Most jobs of a config have the same."""

    groups: tuple[tuple[str, ...], ...]
    not_inputs: tuple[str, ...]
    config_inputs: tuple[str, ...]
    commands: str
    # The job's variables and its config's `serve`, in which any word may be a path.
    values: str
    # Values of its config that may each be a whole path, even a folder's bare name.
    places: tuple[str, ...]
    scripts: tuple[str, ...]
    recipes: tuple[str, ...]
    # Why the declared inputs cannot be relied on; empty if they can.
    doubt: str


def sources_of(starts: Starts, begun: JobStart) -> Sources:
    job, settings = begun.job, begun.settings
    requirements = [python.get("requirements", "") for python in settings.interpreters.values()]
    commands = [*begun.commands.values(), settings.before_checkout, settings.verify]
    commands += [settings.source, requirements]
    declared = [*settings.inputs.values()]
    if job.runs_eval and not job.is_eval:
        # One job both benchmarks and evaluates.
        declared += job_settings(starts.project.settings, job.as_eval()).inputs.values()
    groups, lines = [], []
    for start in begun.fleets:
        values = start.placeholders
        groups += [starts.filled("inputs", group, values) for group in declared]
        lines += [fill(" ".join(command), values) for command in commands]
    variables = {**settings.variables, **settings.derived_variables, **additional_variables(job)}
    named = [value for name, value in variables.items() if not name.endswith("CONFIG_FILE")]
    own = _config_values(starts, begun)
    mounted = (_CHECKOUT_VARIABLE.sub(".", mount.partition(":")[0]) for mount in job.serving.mounts)
    return Sources(
        groups=tuple(dict.fromkeys(groups)),
        not_inputs=tuple(settings.not_inputs),
        config_inputs=job.serving.inputs,
        commands="\n".join(dict.fromkeys(lines)),
        values="\n".join([*named, *own, job.serving.serve, job.video_spec]),
        places=tuple(filter(None, [*own, *mounted, job.model])),
        scripts=tuple(dict.fromkeys(path for start in begun.fleets for path in start.scripts)),
        recipes=recipe_names(job),
        doubt=_doubt(begun),
    )


def _config_values(starts: Starts, begun: JobStart) -> list[str]:
    """The text of the job's params, extra fields and `env`."""
    job = begun.job
    extra_fields = starts.project.settings.section("matrix", MatrixSettings).extra_fields
    values = [*job.params.values(), *extra_variables(job, extra_fields).values()]
    values += (value for _, value in job.serving.env)
    return [value for value in values if isinstance(value, str)]


def _doubt(begun: JobStart) -> str:
    if not (begun.job.serving.inputs or any(begun.settings.inputs.values())):
        return "`dispatch.inputs` declares none"
    for start in begun.fleets:
        if not start.is_followed:
            return f"the launcher of `{start.fleet or begun.job.runner}` cannot be followed"
        if start.script_names and not start.scripts:
            return f"its script on `{start.fleet}` was not found"
    return ""
