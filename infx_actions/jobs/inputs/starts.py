"""Where a job starts: the launcher of each fleet that may take it, and the job's own script."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from infx_actions.core.project import Project
from infx_actions.core.text import did_you_mean
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.jobs.inputs.mentions import without_comments
from infx_actions.jobs.running.placeholders import fill, unknown_placeholders
from infx_actions.jobs.running.settings import JobSettings, job_settings
from infx_actions.jobs.running.variables import additional_variables, row_variables
from infx_actions.planning.configs.runners import CLUSTER, Runners
from infx_actions.planning.job import Job

_SCRIPT = re.compile(r"[^\s{}$*/-][^\s{}$*]*\.(sh|bash|py)")


class FleetStart(NamedTuple):
    """A job's start on one fleet. Paths are the repository's."""

    # None where the runner's name cannot be told.
    fleet: str | None
    placeholders: Mapping[str, str]
    # The file that `dispatch.launcher` runs, if it names one. It may not exist.
    launcher: str | None
    # Whether the launcher is known, exists, and holds all of `dispatch.launcher-holds`.
    is_followed: bool
    # What `dispatch.script` names, and those of them that exist.
    script_names: tuple[str, ...]
    scripts: tuple[str, ...]


class JobStart(NamedTuple):
    job: Job
    settings: JobSettings
    fleets: list[FleetStart]

    @property
    def commands(self) -> dict[str, Sequence[str]]:
        """What the job is sure to run in the checkout, by setting."""
        settings = self.settings
        commands = {"launcher": settings.launcher, "cleanup": settings.cleanup}
        if self.job.workload.has_lengths and not self.job.is_eval:
            commands["post-process"] = settings.post_process_all or settings.post_process
        return commands


class Starts:
    def __init__(self, project: Project, runners: Runners, runner_name: str = "") -> None:
        """`runner_name` is the one runner that takes every job, if there is one."""
        self.project = project
        self._runners = runners
        self._runner_name = runner_name
        self._runs_on = dispatch_settings(project.settings).runs_on
        self._code: dict[str, str | None] = {}
        self._fleets_by_label: dict[str, list[str | None]] = {}

    def of(self, job: Job) -> JobStart:
        settings = job_settings(self.project.settings, job)
        own = row_variables(job, "", "", False)
        del own["RUNNER_NAME"], own["RESULT_FILENAME"]
        variables = own | dict(settings.variables) | {k: v for k, v in own.items() if v}
        variables |= additional_variables(job) | {"folder": "."}
        fleets = [self._on(fleet, settings, variables) for fleet in self._fleets(job.runner)]
        return JobStart(job, settings, fleets)

    def code(self, path: str) -> str | None:
        """A file's text without its comment lines, or None if there is no such file."""
        if path not in self._code:
            data = self.project.revision.read(path)
            text = None if data is None else data.decode("utf-8-sig", "replace")
            self._code[path] = text and without_comments(text, path)
        return self._code[path]

    def script_of(self, command: Sequence[str], placeholders: Mapping[str, str]) -> str | None:
        """The project's file that a command runs, itself or through an interpreter."""
        words = [fill(word, placeholders) for word in command if not word.startswith("-")]
        if "-c" in command or "-m" in command:
            return None
        for word in words[:2]:
            path = self.project.path(word)
            if _SCRIPT.fullmatch(word) and not path.startswith("../"):
                return path
        return None

    def filled(self, key: str, texts: Sequence[str], values: Mapping[str, str]) -> tuple[str, ...]:
        for text in texts:
            for name in unknown_placeholders(text, values):
                remedy = did_you_mean(name, values) or "Use a variable of the row, or `{fleet}`."
                message = f"`{text}` in `{key}` names `{name}`, which no plan can tell. {remedy}"
                raise self.project.settings.fault(("dispatch", key), message)
        return tuple(fill(text, values) for text in texts)

    def _fleets(self, label: str) -> list[str | None]:
        if self._runner_name:
            return [self._runner_name.partition("_")[0]]
        if label not in self._fleets_by_label:
            fleets = sorted({name.partition("_")[0] for name in self._runner_names(label)})
            self._fleets_by_label[label] = [None] if self._runs_on else [*fleets]
        return self._fleets_by_label[label]

    def _runner_names(self, label: str) -> list[str]:
        labels = self._runners.labels
        if labels.get(label):
            return labels[label]
        # A label that the file lacks is taken for a runner, a fleet, or the start of fleets' names.
        own = label.removeprefix(CLUSTER)
        listed = (name for names in labels.values() for name in names)
        return [name for name in listed if name.startswith((f"{own}_", f"{own}-"))] or [own]

    def _on(
        self, fleet: str | None, settings: JobSettings, variables: Mapping[str, str]
    ) -> FleetStart:
        values = dict(variables)
        if fleet is not None:
            values |= {"fleet": fleet, "gpu": fleet.partition("-")[0]}
        launcher = self.script_of(settings.launcher, values)
        wanted = [*settings.launcher, *settings.script, *settings.launcher_holds]
        lacking = {name for text in wanted for name in unknown_placeholders(text, values)}
        # In a pattern, a fleet that cannot be told is any fleet.
        values = {"fleet": "*", "gpu": "*"} | values
        if lacking & {"fleet", "gpu"}:
            return FleetStart(fleet, values, launcher, False, (), ())
        code = self.code(launcher) if launcher else ""
        signs = self.filled("launcher-holds", settings.launcher_holds, values)
        is_followed = code is not None and all(sign in code for sign in signs)
        names = tuple(map(self.project.path, self.filled("script", settings.script, values)))
        scripts = tuple(name for name in names if self.code(name) is not None)
        return FleetStart(fleet, values, launcher, is_followed, names, scripts)
