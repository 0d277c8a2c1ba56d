"""From a loss to its commit, on one machine. Each commit takes turns with the good one."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from infx_actions.core.errors import InfxError, InputError, UsageError
from infx_actions.core.project import Project
from infx_actions.jobs.dispatch.jobs import ScheduledJob
from infx_actions.jobs.serving.groups import sharing_a_server
from infx_actions.measurements.compare.metrics import METRICS
from infx_actions.measurements.compare.moves import Move
from infx_actions.sweeps.again.partners import is_one_server, partners
from infx_actions.sweeps.again.series import Series, SeriesPlace
from infx_actions.sweeps.again.versions import MeasuredVersion, copy_of_commit, project_at

Side = Literal["good", "bad", "skipped"]


class _Reading(NamedTuple):
    """One figure of one point, against the good commit."""

    job: ScheduledJob
    conc: int
    figure: Move

    @property
    def gain(self) -> float:
        return self.figure.gain

    @property
    def is_loss(self) -> bool:
        return self.figure.verdict == "confirmed"

    @property
    def is_unclear(self) -> bool:
        return self.figure.verdict in ("suspected", "noisy", "early")

    def __str__(self) -> str:
        return f"{self.figure.metric.title} {self.figure.change:+.1%} at conc {self.conc}"


class TriedCommit(NamedTuple):
    commit: str
    side: Side
    # What was measured, or why nothing was.
    remark: str


def first_bad(commits: Sequence[str], side_of: Callable[[str], Side]) -> list[str]:
    """`commits` are oldest first, and the last is bad. Several are left if some were skipped."""
    good, bad, skipped = -1, len(commits) - 1, set[int]()
    while untried := [place for place in range(good + 1, bad) if place not in skipped]:
        place = untried[len(untried) // 2]
        side = side_of(commits[place])
        if side == "skipped":
            skipped.add(place)
        good, bad = (place if side == "good" else good), (place if side == "bad" else bad)
    return list(commits[good + 1 : bad + 1])


@dataclass(slots=True)
class Bisection:
    root: Path
    # The working tree's, whose configs the jobs come from.
    project: Project
    place: SeriesPlace
    most_pairs: int
    tried: list[TriedCommit]

    def run(self, jobs: Sequence[ScheduledJob], good: str, commits: Sequence[str]) -> list[str]:
        """The commits of which one brought the loss. None if the last has no loss."""
        try:
            base = self._copy(good)
            if not (loss := self._loss(jobs, base, commits[-1])):
                return []
            return first_bad(commits, lambda commit: self._side(loss, base, commit))
        finally:
            shutil.rmtree(self.place.folder / "versions", ignore_errors=True)

    def _loss(
        self, jobs: Sequence[ScheduledJob], base: MeasuredVersion, bad: str
    ) -> _Reading | None:
        """The worst of the plainest metric. Only its job is measured from here on."""
        readings = self._readings(jobs, base, bad)
        worse = (each for each in readings if each.is_loss)
        loss = min(worse, key=lambda r: (METRICS.index(r.figure.metric), r.gain), default=None)
        if not loss and any(each.is_unclear for each in readings):
            raise InfxError(
                "The measurements are too noisy to tell whether the bad commit is slower. Try a "
                "quieter machine, or raise --repeats."
            )
        self._note(bad, "bad" if loss else "good", str(loss or "no loss"))
        return loss

    def _side(self, loss: _Reading, base: MeasuredVersion, commit: str) -> Side:
        """Bad if it has at least half of the loss, so that a small earlier one is not blamed."""
        try:
            readings = self._readings([loss.job], base, commit)
        except (InputError, _Unmeasured) as error:
            return self._note(commit, "skipped", str(error))
        metric, half = loss.figure.metric, loss.gain / 2
        for each in readings:
            if (each.conc, each.figure.metric) == (loss.conc, metric):
                if each.is_unclear and abs(each.gain - half) <= each.figure.error:
                    return self._note(commit, "skipped", f"{each}, too noisy to tell")
                return self._note(commit, "bad" if each.gain <= half else "good", str(each))
        return self._note(commit, "skipped", f"It gave no {metric.title}.")

    def _readings(
        self, jobs: Sequence[ScheduledJob], base: MeasuredVersion, commit: str
    ) -> list[_Reading]:
        head = self._copy(commit)
        own, of_base = (partners(jobs, self.project, each.project) for each in (head, base))
        paired = [own[job.id] for job in jobs if job.id in own and job.id in of_base]
        if paired and all(is_one_server(job, of_base[job.id]) for job in paired):
            raise UsageError("Every commit would call the same `url`. Give the config `serve`.")
        series = Series(head, replace(self.place, folder=self.place.folder / head.name))
        for group in sharing_a_server(paired, head.project.settings):
            series.take_turns(group, base, of_base, self.most_pairs)
        shutil.rmtree(head.root, ignore_errors=True)
        readings = list(_readings_of(series, {job.id: job for job in jobs}))
        # A job that failed may be the very one that has the loss.
        if series.findings and not any(each.is_loss for each in readings):
            raise _Unmeasured(series.findings[0].message)
        if not readings:
            raise _Unmeasured(f"{head.name} and {base.name} share no measurement of these points.")
        return readings

    def _copy(self, commit: str) -> MeasuredVersion:
        target = self.place.folder / "versions" / commit[:12]
        return replace(copy_of_commit(project_at(self.root, commit), target), name=commit[:12])

    def _note(self, commit: str, side: Side, remark: str) -> Side:
        self.tried.append(TriedCommit(commit, side, remark))
        self.place.progress.remark(f"{commit[:12]} is {side}: {remark}")
        return side


class _Unmeasured(InfxError):
    """A commit that cannot take turns with the good one."""


def _readings_of(series: Series, jobs: Mapping[str, ScheduledJob]) -> Iterator[_Reading]:
    for job_id, job in jobs.items():
        for verdict in series.verdicts(job_id):
            yield from (_Reading(job, verdict.base.conc, each) for each in verdict.moves)
