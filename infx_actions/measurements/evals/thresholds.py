"""The thresholds file: the lowest passing score, by model and task."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_bytes
from infx_actions.core.project import Project
from infx_actions.core.schemas import validated
from infx_actions.core.yaml_loader import load_yaml


@dataclass(frozen=True, slots=True)
class EvalSettings:
    """The `evals` section of the settings."""

    thresholds: str
    fallback_threshold: float


@dataclass(frozen=True, slots=True)
class Threshold:
    value: float
    # Where it came from, such as `models.dsr1.gsm8k`. Empty for the fallback.
    origin: str


@dataclass(frozen=True, slots=True)
class Thresholds:
    default: Mapping[str, float]
    models: Mapping[str, Mapping[str, float]]
    fallback: float

    def lookup(self, prefix: str | None, task: str) -> Threshold:
        """An unknown model gets the task's highest bar, so that lost metadata lowers none."""
        common = Threshold(self.fallback, "")
        if task in self.default:
            common = Threshold(self.default[task], f"default.{task}")
        own = [
            Threshold(tasks[task], f"models.{model}.{task}")
            for model, tasks in self.models.items()
            if task in tasks and (prefix is None or model.strip().lower() == prefix.lower())
        ]
        choices = [common, *own] if prefix is None or not own else own
        return max(choices, key=lambda threshold: threshold.value)


def parse_thresholds(data: bytes, name: str, fallback: float) -> Thresholds:
    """YAML or JSON. `fallback` is for tasks that the file does not name."""
    document = load_yaml(data, name)
    if not document.data:
        message = "The file holds no thresholds. Write some, such as `default: {gsm8k: 0.9}`."
        raise InputError.at("schema", name, 1, message)
    if isinstance(document.data, dict) and not document.data.keys() & {"default", "models"}:
        return Thresholds(validated("thresholds#tasks", document), {}, fallback)
    written = validated("thresholds#sections", document)
    return Thresholds(written.get("default", {}), written.get("models", {}), fallback)


def project_thresholds(project: Project) -> Thresholds:
    """The thresholds that a project's settings point to, at the project's revision."""
    settings = project.settings.section("evals", EvalSettings)
    name, data = project.path(settings.thresholds), project.read(settings.thresholds)
    if data is None:
        message = (
            f"There is no thresholds file here in {project.revision.name}, and no bar is assumed. "
            "Write one, such as `default: {gsm8k: 0.9}`, or give its path in `--thresholds` or "
            "the setting `evals.thresholds`."
        )
        raise InputError.at("missing-file", name, 1, message)
    return parse_thresholds(data, name, settings.fallback_threshold)


def chosen_thresholds(project: Project, path: Path | None) -> Thresholds:
    """Those of `--thresholds`, else the project's."""
    if path is None:
        return project_thresholds(project)
    fallback = project.settings.section("evals", EvalSettings).fallback_threshold
    return parse_thresholds(read_bytes(path), str(path), fallback)
