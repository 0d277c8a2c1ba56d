"""Which of several runs of one eval counts."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from infx_actions.core.findings import Finding
from infx_actions.core.text import listing
from infx_actions.evals.artifacts import ResultFile
from infx_actions.evals.metadata import aggregate_row
from infx_actions.matrix.rows import Row


@dataclass(frozen=True, slots=True)
class _Attempt:
    """One task's row from one file."""

    row: Row
    file: ResultFile
    point: tuple[Any, ...]


@dataclass(slots=True)
class Attempts:
    sound: list[_Attempt] = field(default_factory=list)
    damaged: dict[tuple[Any, ...], list[ResultFile]] = field(default_factory=dict)

    def add(self, deployment: Row, file: ResultFile) -> None:
        point = tuple(deployment.items())
        if file.faults:
            self.damaged.setdefault(point, []).append(file)
        for scores in file.scores:
            self.sound.append(_Attempt(aggregate_row(deployment, scores, file.name), file, point))

    def extend(self, other: "Attempts") -> None:
        self.sound += other.sound
        for point, files in other.damaged.items():
            self.damaged.setdefault(point, []).extend(files)

    def keep_newest(
        self, findings: list[Finding], jobs: Callable[[Row], int] = lambda _: 1
    ) -> list[Row]:
        """Of each task and point keep the newest attempt, or as many as there were `jobs`."""
        newer: defaultdict[tuple[Any, ...], list[str]] = defaultdict(list)
        lost: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        dropped = set()
        for attempt in sorted(self.sound, key=lambda a: (a.file.age, a.file.name), reverse=True):
            row, name = attempt.row, attempt.file.name
            # Without a prefix, only the model's name tells two models' results apart.
            model = row["model"] if row["model_prefix"] == "unknown" else ""
            later = newer[row["task"], model, attempt.point]
            broken = [f for f in self.damaged.get(attempt.point, ()) if _replaces(f, attempt.file)]
            if (rivals := len(later) + len(broken)) and rivals >= jobs(row):
                dropped.add(id(attempt))
                if later:
                    lost[name, later[0]].append(f"`{row['task']}`")
                else:
                    message = f"The file is not used: its rerun `{broken[0].name}` is damaged."
                    findings.append(Finding("file-not-used", "warning", name, 1, message))
            else:
                later.append(name)
        for (old, new), tasks in lost.items():
            message = f"{listing(tasks, 3)} was rerun, so this is not used: the newest is `{new}`."
            findings.append(Finding("rerun", "notice", old, 1, message))
        self.sound = [attempt for attempt in self.sound if id(attempt) not in dropped]
        return [attempt.row for attempt in self.sound]


def _replaces(damaged: ResultFile, file: ResultFile) -> bool:
    """Whether a damaged file is a later run of this one, whose old scores would mislead."""
    tasks = {"", *(scores.task for scores in file.scores)}
    comparable = damaged.recorded is not None and file.recorded is not None
    later = damaged.age > file.age if comparable else damaged.age[2] > file.age[2]
    return later and damaged.legible_task in tasks
