"""Measuring jobs more than once on this machine: as repeats, or in turns with the base."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from infx_actions.core.findings import Finding
from infx_actions.jobs.dispatch.jobs import RunFacts, Schedule, ScheduledJob, Shard
from infx_actions.jobs.dispatch.names import job_title
from infx_actions.jobs.search.history import repeating, starting_from
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.measurements.compare.turn_statistics import base_goes_first
from infx_actions.measurements.compare.turns import TurnsVerdict, judge_turns, with_turn
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.sweeps.again.versions import MeasuredVersion
from infx_actions.sweeps.local.folder import JobRecord, RunFolder
from infx_actions.sweeps.local.sweep import LocalOptions, LocalSweep, Progress
from infx_actions.sweeps.results.files import read_results


class StagedProgress(Progress, Protocol):
    def stage(self, title: str, jobs: int) -> None: ...


class _Measured(NamedTuple):
    record: JobRecord
    # Empty if the job failed.
    rows: list[Measurement]


@dataclass(frozen=True, slots=True)
class SeriesPlace:
    """Where and how a series runs."""

    # Each go has a run's folder below this one.
    folder: Path
    run: RunFacts
    options: LocalOptions
    progress: StagedProgress


class Series:
    """The further measurements of one run. What has ended is kept if it is interrupted."""

    def __init__(self, head: MeasuredVersion, place: SeriesPlace) -> None:
        self.head = head
        self.place = place
        self.findings: list[Finding] = []
        # By a job's id: how its last go ended, with its log's path from the series' folder.
        self.records: dict[str, JobRecord] = {}
        self._limits = measurement_settings(head.project.settings)
        self._settings = compare_settings(head.project.settings)
        self._counts: Counter[str] = Counter()
        self._rows: defaultdict[str, list[Measurement]] = defaultdict(list)
        self._goes = 0
        # By a search's id: the concurrencies that it is to measure again.
        self._probes: dict[str, list[int]] = {}
        # What the base measured outside the turns: its searches, and layouts that were replaced.
        self.base_rows: list[Measurement] = []
        shutil.rmtree(place.folder / "once", ignore_errors=True)

    @property
    def rows(self) -> list[Measurement]:
        return [row for own in self._rows.values() for row in own]

    def times_measured(self, job: ScheduledJob) -> int:
        return self._counts[job.id]

    def has_failed(self, job: ScheduledJob) -> bool:
        return job.id in self.records and not self.records[job.id].passed

    def note_first(self, jobs: Iterable[ScheduledJob], folder: RunFolder | None = None) -> None:
        """Record the measurements that the sweep itself has already made of these jobs.

        With the sweep's `folder`, a search's repeats are of the same probes.
        """
        for job in jobs:
            self._counts[job.id] += 1
            if job.search and folder:
                rows = self._rows_in(folder, folder.jobs[job.id])
                self._probes[job.id] = [row.conc for row in rows]

    def repeat(self, jobs: Sequence[ScheduledJob], title: str, resumable_as: str = "") -> None:
        """Measure the change once more. A go that has a name is resumed as any run is."""
        jobs = [self._as_repeat(job) for job in jobs if not self.has_failed(job)]
        for job_id, measured in self._measure(self.head, jobs, title, resumable_as).items():
            self._keep(job_id, measured)
            self._probes.setdefault(job_id, [row.conc for row in measured.rows])

    def measure_base(self, base: MeasuredVersion, jobs: Sequence[ScheduledJob]) -> None:
        """Measure jobs of the base once, with no partner."""
        for measured in self._measure(base, jobs, f"An old layout, {base.name}").values():
            self.base_rows += measured.rows

    def take_turns(
        self,
        jobs: Sequence[ScheduledJob],
        base: MeasuredVersion,
        partners: Mapping[str, ScheduledJob],
        most_pairs: int,
    ) -> None:
        """Measure pairs until each job's points are clear. The jobs of one go share their turn."""
        jobs = [j for j in jobs if not j.search or self._find_capacities(j, base, partners[j.id])]
        for pair in range(most_pairs):
            base_first = base_goes_first(pair)
            measured: dict[MeasuredVersion, dict[str, _Measured]] = {}
            for version in (base, self.head) if base_first else (self.head, base):
                own = [self._as_repeat(partners[j.id] if version is base else j) for j in jobs]
                measured[version] = self._measure(version, own, f"Pair {pair + 1}, {version.name}")
            for job_id, head in measured[self.head].items():
                self._keep(job_id, head, measured[base].get(job_id), base_first)
            passed = [{i for i, m in each.items() if m.rows} for each in measured.values()]
            jobs = [job for job in jobs if all(job.id in ids for ids in passed)]
            if not (jobs := [job for job in jobs if not self._is_clear(job)]):
                return

    def verdicts(self, job_id: str) -> list[TurnsVerdict]:
        """One for each of the job's points that was measured in turns."""
        by_conc = defaultdict(list)
        for row in self._rows[job_id]:
            by_conc[row.conc].append(row)
        judged = (judge_turns(own, self._limits, self._settings) for own in by_conc.values())
        return list(filter(None, judged))

    def _find_capacities(
        self, job: ScheduledJob, base: MeasuredVersion, partner: ScheduledJob
    ) -> bool:
        """Each version searches once, and they then take turns at their two capacities.

        Returns whether both searches ended.
        """
        head = self._measure(self.head, [job], f"Searching, {self.head.name}")[job.id]
        self._keep(job.id, head)
        if not head.rows:
            return False
        partner = starting_from(partner, head.rows)
        base_rows = self._measure(base, [partner], f"Searching, {base.name}")[job.id].rows
        if not base_rows:
            return False
        self.base_rows += base_rows
        self._probes[job.id] = [_best_conc(job, rows) for rows in (head.rows, base_rows)]
        return True

    def _as_repeat(self, job: ScheduledJob) -> ScheduledJob:
        return repeating(job, self._probes.get(job.id, ()))

    def _rows_in(self, folder: RunFolder, record: JobRecord) -> list[Measurement]:
        kept = (folder.path / artifact for artifact in record.artifacts)
        results = [path for path in kept if path.is_relative_to(folder.benchmarks)]
        return read_results(results, self._limits).benchmarks if record.passed else []

    def _is_clear(self, job: ScheduledJob) -> bool:
        verdicts = self.verdicts(job.id)
        for verdict in verdicts:
            self.place.progress.remark(f"`{verdict.base}` is {verdict}.")
        return all(verdict.is_settled for verdict in verdicts)

    def _keep(
        self, job_id: str, head: _Measured, base: _Measured | None = None, base_first: bool = False
    ) -> None:
        self.records[job_id] = head.record
        self._counts[job_id] += 1
        bases = {row.conc: row for row in base.rows} if base else {}
        for row in head.rows:
            raw = {**row.raw, "repeat": self._counts[job_id]}
            if partner := bases.get(row.conc):
                raw = with_turn(raw, partner.raw, base_first)
            self._rows[job_id].append(Measurement.parse(raw, row.source, self._limits))

    def _measure(
        self, version: MeasuredVersion, jobs: Sequence[ScheduledJob], title: str, name: str = ""
    ) -> dict[str, _Measured]:
        """By id, the jobs that started."""
        if not jobs:
            return {}
        place, run = self.place, self.place.run
        self._goes += 1
        name = name or f"once/{self._goes:03}-{'base' if version.base_commit else 'change'}"
        if version.base_commit:
            run = replace(run, head_sha=version.base_commit, checkout_sha=version.base_commit)
        planned = Schedule(None, [Shard("again", title, "benchmarks", list(jobs))], run)
        place.progress.stage(title, len(jobs))
        folder = RunFolder(place.folder / name)
        folder.open()
        try:
            LocalSweep(
                version.root, version.project, planned, folder, place.options, place.progress
            ).run()
        finally:
            folder.close()
        return {
            job.id: self._read(version, job, record, folder, name)
            for job in jobs
            if (record := folder.jobs.get(job.id))
        }

    def _read(
        self,
        version: MeasuredVersion,
        job: ScheduledJob,
        record: JobRecord,
        folder: RunFolder,
        name: str,
    ) -> _Measured:
        rows = self._rows_in(folder, record)
        if not record.passed:
            message = (
                f"`{job_title(job)}` failed for {version.name}, and is measured no more. "
                f"{record.error}"
            )
            self.findings.append(Finding("failed-again", "error", "", 0, message, job.id))
        return _Measured(replace(record, log=f"{name}/{record.log}"), rows)


def _best_conc(job: ScheduledJob, probes: Sequence[Measurement]) -> int:
    """A search's capacity, or its lightest probe if none meets the goals."""
    met = (row.conc for row in probes if all(goal.is_met(row) for goal in job.goals))
    return max(met, default=min(row.conc for row in probes))
