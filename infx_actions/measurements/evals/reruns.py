"""Which of several runs of one eval counts."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from infx_actions.core.findings import Finding
from infx_actions.core.text import listing
from infx_actions.measurements.evals.artifacts import ResultFile
from infx_actions.measurements.evals.metadata import aggregate_row
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.settings import MeasurementSettings


@dataclass(frozen=True, slots=True, eq=False)
class _FiledScore:
    score: EvalScore
    file: ResultFile
    point: Key


@dataclass(slots=True)
class EvalRuns:
    """Scores with the files that they came from, and the files that could not be read."""

    settings: MeasurementSettings
    sound: list[_FiledScore] = field(default_factory=list)
    damaged: dict[Key, list[ResultFile]] = field(default_factory=dict)

    @property
    def scores(self) -> list[EvalScore]:
        return [filed.score for filed in self.sound]

    def add(self, labels: Mapping[str, Any], file: ResultFile) -> None:
        # A rerun repeats its job's metadata exactly, so all of it counts.
        point = (json.dumps(labels, sort_keys=True),)
        if file.faults:
            self.damaged.setdefault(point, []).append(file)
        for scores in file.scores:
            score = EvalScore.parse(aggregate_row(labels, scores, file.name), self.settings)
            self.sound.append(_FiledScore(score, file, point))

    def extend(self, other: "EvalRuns") -> None:
        self.sound += other.sound
        for point, files in other.damaged.items():
            self.damaged.setdefault(point, []).extend(files)

    def keep_newest(
        self, findings: list[Finding], jobs: Callable[[EvalScore], int] = lambda _: 1
    ) -> None:
        """Of each task and point keep the newest score, or as many as there were `jobs`."""
        newer: defaultdict[Key, list[str]] = defaultdict(list)
        lost: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        dropped = set()
        for filed in sorted(self.sound, key=lambda f: (f.file.age, f.file.name), reverse=True):
            score, name = filed.score, filed.file.name
            later = newer[score.task, score.deployment.model, filed.point]
            broken = [f for f in self.damaged.get(filed.point, ()) if _replaces(f, filed.file)]
            if (rivals := len(later) + len(broken)) and rivals >= jobs(score):
                dropped.add(filed)
                if later:
                    lost[name, later[0]].append(f"`{score.task}`")
                else:
                    message = f"The file is not used: its rerun `{broken[0].name}` is damaged."
                    findings.append(Finding("file-not-used", "warning", name, 1, message))
            else:
                later.append(name)
        for (old, new), tasks in lost.items():
            message = f"{listing(tasks, 3)} was rerun, so this is not used: the newest is `{new}`."
            findings.append(Finding("rerun", "notice", old, 1, message))
        self.sound = [filed for filed in self.sound if filed not in dropped]


def _replaces(damaged: ResultFile, file: ResultFile) -> bool:
    """Whether a damaged file is a later run of this one, whose old scores would mislead."""
    if damaged.legible_task not in {"", *(scores.task for scores in file.scores)}:
        return False
    if damaged.age.named and file.age.named:
        return (damaged.age.named, damaged.age.rerun) > (file.age.named, file.age.rerun)
    if damaged.age.is_recorded and file.age.is_recorded:
        return damaged.age > file.age
    return damaged.age.rerun > file.age.rerun
