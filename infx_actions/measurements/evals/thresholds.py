"""The thresholds file: the lowest passing score, by model and task."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from infx_actions.core.document import Document, KeyPath
from infx_actions.core.errors import InputError
from infx_actions.core.files import read_bytes
from infx_actions.core.project import Project
from infx_actions.core.schemas import validated
from infx_actions.core.yaml_loader import load_yaml


@dataclass(frozen=True, slots=True)
class EvalSettings:
    """The `evals` section of the settings."""

    thresholds: str
    fallback_threshold: float | None


@dataclass(frozen=True, slots=True)
class Threshold:
    value: float
    # Where it came from, such as `models.dsr1.gsm8k`. Empty for the fallback.
    origin: str


# For a task that the file does not name, where the settings have no fallback. Any bar is higher.
NO_THRESHOLD = Threshold(-1, "")


@dataclass(frozen=True, slots=True)
class Misspelling:
    """A threshold that is probably meant for a task of another name."""

    name: str
    threshold: Threshold
    file: str
    line: int


@dataclass(frozen=True, slots=True)
class Thresholds:
    default: Mapping[str, float]
    models: Mapping[str, Mapping[str, float]]
    fallback: float | None
    document: Document | None = None

    def lookup(self, prefix: str | None, task: str) -> Threshold:
        """A task's threshold. An unknown model gets the highest, so lost metadata lowers none."""
        common = NO_THRESHOLD if self.fallback is None else Threshold(self.fallback, "")
        if task in self.default:
            common = Threshold(self.default[task], f"default.{task}")
        own = [
            Threshold(tasks[task], f"models.{model}.{task}")
            for model, tasks in self._of_model(prefix).items()
            if task in tasks
        ]
        choices = [common, *own] if prefix is None or not own else own
        return max(choices, key=lambda threshold: threshold.value)

    def misspellings(self, prefix: str | None, task: str) -> Iterator[Misspelling]:
        """A name that stands beside the task's anywhere in the file is a task of its own."""
        beside = [tasks for tasks in (self.default, *self.models.values()) if task in tasks]
        sections: dict[KeyPath, Mapping[str, float]] = {("default",): self.default}
        sections |= {("models", model): tasks for model, tasks in self._of_model(prefix).items()}
        for section, tasks in sections.items():
            for name, value in tasks.items():
                if _is_slip(name, task) and not any(name in others for others in beside):
                    threshold = Threshold(value, ".".join(map(str, (*section, name))))
                    yield Misspelling(name, threshold, *self._place(section, name))

    def _of_model(self, prefix: str | None) -> dict[str, Mapping[str, float]]:
        return {
            model: tasks
            for model, tasks in self.models.items()
            if prefix is None or model.strip().lower() == prefix.lower()
        }

    def _place(self, section: KeyPath, name: str) -> tuple[str, int]:
        if not self.document:
            return "", 0
        path = (*section, name) if section[0] in self.document.data else (name,)
        return self.document.file, self.document.line(path)


def _is_slip(name: str, task: str) -> bool:
    """Whether only capitals, punctuation, one letter or the order of two tell the names apart.

    `nearest` is too wide for an error: `gsm8k_cot` is as near to `gsm8k` as `gms8k` is.
    """
    one, other = (re.sub(r"[\W_]", "", each.lower()) for each in (name, task))
    while one and one[0] == other[:1]:
        one, other = one[1:], other[1:]
    # `aime24` and `aime25` are editions.
    if one.isdecimal() and other.isdecimal():
        return False
    swapped = one[1::-1] + one[2:]
    return other in (one, one[1:], swapped) or other[1:] in (one, one[1:])


def parse_thresholds(data: bytes, name: str, fallback: float | None) -> Thresholds:
    """The thresholds in a YAML or JSON file. `fallback` is for tasks that it does not name."""
    document = load_yaml(data, name)
    if not document.data:
        message = "The file holds no thresholds. Write some, such as `default: {gsm8k: 0.9}`."
        raise InputError.at("schema", name, 1, message)
    if isinstance(document.data, dict) and not document.data.keys() & {"default", "models"}:
        return Thresholds(validated("thresholds#tasks", document), {}, fallback, document)
    written = validated("thresholds#sections", document)
    return Thresholds(written.get("default", {}), written.get("models", {}), fallback, document)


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
