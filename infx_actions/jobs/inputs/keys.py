"""A job's key: equal for two jobs only if all that they read is equal.

Carry-over and a resumed run compare keys. Reuse compares their parts, to say what differs and who
changed it.
"""

from collections.abc import Iterable
from dataclasses import asdict, fields
from typing import Any, NamedTuple

from infx_actions import __version__
from infx_actions.core.project import Project
from infx_actions.jobs.dispatch.jobs import RunFacts
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.jobs.inputs.files import FileFinder, InputFiles
from infx_actions.jobs.inputs.sources import Sources, sources_of
from infx_actions.jobs.inputs.starts import Starts
from infx_actions.jobs.inputs.tree import FileTree, read_tree
from infx_actions.jobs.running.settings import JobSettings
from infx_actions.jobs.running.variables import row_variables
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.configs.runners import Runners, load_runners
from infx_actions.planning.job import Job
from infx_actions.planning.rows import digest

# What these say shows in the job's files, and reaches the job in no other way.
_DECLARATIONS = ("inputs", "not_inputs", "script", "launcher_holds")


class JobInputs(NamedTuple):
    job: Job
    key: str
    # Paths of the repository, sorted. A link and its target are both here.
    files: tuple[str, ...]
    # What the job reads beyond the repository, such as a recipe or a server. No key covers that.
    outside: tuple[str, ...]
    # Why every file of the repository counts; empty if the job's inputs are known.
    unknown: str


def job_inputs(
    project: Project,
    jobs: Iterable[Job],
    run: RunFacts | None = None,
    *,
    tree: FileTree | None = None,
    runner_name: str = "",
    runners: Runners | None = None,
) -> list[JobInputs]:
    """The inputs of each job of a plan, in order, at the project's revision.

    Of `run`, only the options count: neither the commit nor the pull request's number does.
    `tree` and `runners` stand in for the revision's own.
    """
    run, tree = run or RunFacts(), tree or read_tree(project.revision)
    starts = Starts(project, runners or load_runners(project), runner_name)
    finder = FileFinder(project, tree)
    for_all = {
        "version": __version__,
        "folder": project.folder,
        "runs-on": dispatch_settings(project.settings).runs_on,
        "measurement": asdict(measurement_settings(project.settings)),
        "runner": runner_name,
        "run-variables": dict(run.variables),
    }
    known: dict[Sources, tuple[InputFiles, str]] = {}
    found = []
    for job in jobs:
        start = starts.of(job)
        sources = sources_of(starts, start)
        if sources not in known:
            files = finder.files(sources)
            known[sources] = files, digest([(path, *tree.state(path)) for path in files.paths])
        files, content = known[sources]
        own = {
            "row": job.row,
            "config": config_part(job),
            "files": content,
            "fleets": [each.fleet for each in start.fleets],
            "settings": _reaching_the_job(start.settings),
            "variables": row_variables(job, "", "", run.agentx_fast),
        }
        if job.serving.url:
            files = files._replace(outside=(*files.outside, job.serving.url))
        found.append(JobInputs(job, digest(for_all | own), *files))
    return found


def config_part(job: Job) -> dict[str, Any]:
    """What a job gets from its config beside its row. A launcher may go by `CONFIG_KEY`."""
    aim = {} if job.is_eval else job.aim.as_written()
    return {"key": job.config_key, "serving": job.serving.to_json(), **aim}


def _reaching_the_job(settings: JobSettings) -> dict[str, Any]:
    names = (field.name for field in fields(settings) if field.name not in _DECLARATIONS)
    artifacts = {kind: repr(artifact) for kind, artifact in settings.artifacts.items()}
    return {name: getattr(settings, name) for name in names} | {"artifacts": artifacts}
