"""A whole local run: its sweep, and then whatever is measured again."""

import shutil
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from infx_actions.core.files import write_json
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.core.text import listing
from infx_actions.jobs.dispatch.jobs import Schedule, ScheduledJob
from infx_actions.jobs.dispatch.names import job_title
from infx_actions.jobs.serving.groups import sharing_a_server
from infx_actions.measurements.compare.baseline import Baseline
from infx_actions.measurements.compare.turn_statistics import MOST_PAIRS
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.plan.file import PlanJson
from infx_actions.sweeps.again.partners import forerunners, is_one_server, partners
from infx_actions.sweeps.again.series import Series, SeriesPlace, StagedProgress
from infx_actions.sweeps.again.suspects import MOST_REPEATS, suspected_jobs
from infx_actions.sweeps.again.versions import MeasuredVersion, copy_of_commit, copy_of_working_tree
from infx_actions.sweeps.local.folder import RunFolder
from infx_actions.sweeps.local.sweep import LocalOptions, LocalSweep
from infx_actions.sweeps.results.baselines import load_baseline
from infx_actions.sweeps.results.files import read_results


@dataclass(frozen=True, slots=True)
class RunRequest:
    """What `infx run` was asked to measure, and to compare it with."""

    root: Path
    project: Project
    plan: PlanJson
    planned: Schedule
    kind: SweepKind
    baseline: Path | None = None
    # The base that takes turns with the working tree.
    against: Project | None = None
    # In turns, the most pairs. None leaves it to the verdict.
    repeats: int | None = None


class LocalRun:
    def __init__(
        self,
        request: RunRequest,
        folder: RunFolder,
        options: LocalOptions,
        progress: StagedProgress,
    ) -> None:
        self.request = request
        self.folder = folder
        self._place = SeriesPlace(folder.logs / "again", request.planned.run, options, progress)
        self._copies = self._place.folder / "versions"
        self._series: Series | None = None
        self._remarks: list[Finding] = []
        self._benchmarks = [j for j in request.planned.jobs if not j.is_eval]

    @property
    def further_rows(self) -> list[Measurement]:
        """Those that are not in the folder's `benchmarks`."""
        return self._series.rows if self._series else []

    @property
    def findings(self) -> list[Finding]:
        return [*self._remarks, *(self._series.findings if self._series else [])]

    @property
    def baseline(self) -> Path | None:
        """The rows that the report compares with. None stands for the usual ones."""
        return self.folder.logs / "base.json" if self.request.against else self.request.baseline

    def run(self) -> None:
        """Run the sweep, with its repeats or turns.

        Raises `Cancelled` or `KeyboardInterrupt` when stopped. What has ended is kept.
        """
        request = self.request
        shutil.rmtree(self._copies, ignore_errors=True)
        try:
            if request.against:
                self._run_against(request.against)
            elif request.repeats:
                self._run_repeatedly(request.repeats)
            else:
                self._run_and_settle()
        finally:
            shutil.rmtree(self._copies, ignore_errors=True)

    def _run_repeatedly(self, repeats: int) -> None:
        """Whole passes, so that a slow spell of the machine does not hit one point every time."""
        series = self._start_series()
        passed = self._sweep(self.request.planned)
        series.note_first(passed, self.folder)
        for repeat in range(2, repeats + 1):
            if not self._must_stop():
                series.repeat(passed, f"Repeat {repeat} of {repeats}", f"repeat-{repeat}")

    def _run_and_settle(self) -> None:
        request = self.request
        # The report says what is wrong with the baseline.
        baseline = load_baseline(request.project, request.baseline, [])
        if not baseline.has_measurements:
            self._sweep(request.planned)
            return
        series = self._start_series()
        self._settle(series, self._sweep(request.planned), baseline)

    def _settle(self, series: Series, passed: Sequence[ScheduledJob], baseline: Baseline) -> None:
        series.note_first(passed, self.folder)
        while not self._must_stop() and (suspects := self._suspects(series, passed, baseline)):
            series.repeat(suspects, "Measuring again what looks worse")

    def _suspects(
        self, series: Series, jobs: Sequence[ScheduledJob], baseline: Baseline
    ) -> list[ScheduledJob]:
        request, settings = self.request, self.request.project.settings
        results = read_results([self.folder.benchmarks], measurement_settings(settings))
        results.benchmarks += series.rows
        return [
            job
            for job in suspected_jobs(jobs, results, settings, baseline, request.plan, request.kind)
            if series.times_measured(job) <= MOST_REPEATS and not series.has_failed(job)
        ]

    def _run_against(self, against: Project) -> None:
        request = self.request
        assert self.baseline
        write_json(self.baseline, [])
        found = partners(self._benchmarks, request.project, against)
        series, base = self._start_series(), copy_of_commit(against, self._copies / "base")
        self._remarks += _partner_findings(self._benchmarks, found, base.name)
        passed = self._sweep(_without(request.planned, found))
        try:
            self._compare_layouts(series, base, [job for job in passed if job.id not in found])
            paired = [job for job in self._benchmarks if job.id in found]
            for group in sharing_a_server(paired, request.project.settings):
                if self._must_stop():
                    break
                series.take_turns(group, base, found, request.repeats or MOST_PAIRS)
        finally:
            verdicts = (verdict for job_id in found for verdict in series.verdicts(job_id))
            in_turns = [verdict.base for verdict in verdicts]
            paired_points = {row.point_key for row in in_turns}
            others = (row for row in series.base_rows if row.point_key not in paired_points)
            write_json(self.baseline, [row.raw for row in (*in_turns, *others)])
            self._record_turns(series, found)

    def _compare_layouts(
        self, series: Series, base: MeasuredVersion, alone: Sequence[ScheduledJob]
    ) -> None:
        """A new layout cannot take turns at a point, so its frontier answers to the old one's."""
        project = self.request.project
        assert self.baseline
        if self._must_stop() or not (layouts := forerunners(alone, project, base.project)):
            return
        for jobs in layouts:
            series.measure_base(base, jobs)
        write_json(self.baseline, [row.raw for row in series.base_rows])
        self._settle(series, alone, load_baseline(project, self.baseline, []))

    def _record_turns(self, series: Series, in_turns: Container[str]) -> None:
        """Each job's last turn, under a key that never matches: a later run starts anew."""
        for job_id, record in series.records.items():
            if job_id not in in_turns:
                continue
            # A record names only files that stand right in the run's own folders.
            log = shutil.copy(self._place.folder / record.log, self.folder.logs)
            own = replace(record, key="turns", artifacts=[], log=f"logs/{Path(log).name}")
            self.folder.record(job_id, own)

    def _start_series(self) -> Series:
        request, copy = self.request, self._copies / "change"
        head = copy_of_working_tree(request.root, request.project, self.folder.path, copy)
        self._series = Series(head, self._place)
        return self._series

    def _sweep(self, planned: Schedule) -> list[ScheduledJob]:
        """Returns the benchmark jobs that passed."""
        request, place = self.request, self._place
        place.progress.stage("", len(list(planned.jobs)))
        LocalSweep(
            request.root, request.project, planned, self.folder, place.options, place.progress
        ).run()
        records = self.folder.jobs
        return [job for job in self._benchmarks if job.id in records and records[job.id].passed]

    def _must_stop(self) -> bool:
        records = self.folder.jobs | (self._series.records if self._series else {})
        failed = {job_id for job_id, record in records.items() if not record.passed}
        canary = self.request.planned.canary
        return bool(failed and (self._place.options.fail_fast or (canary and canary.id in failed)))


def _partner_findings(
    jobs: Sequence[ScheduledJob], found: Mapping[str, ScheduledJob], base: str
) -> Iterator[Finding]:
    if alone := [f"`{job_title(job)}`" for job in jobs if job.id not in found]:
        message = (
            f"{base} has no such point as {listing(alone, 3)}, so it takes no turns there. If "
            "that replaces a layout, both are measured and their frontiers are compared."
        )
        yield Finding("no-partner", "warning", "", 0, message)
    if urls := {j.serving.url for j in jobs if j.id in found and is_one_server(j, found[j.id])}:
        message = (
            f"Both versions call {listing(sorted(urls))}, so the turns show only that server's "
            "noise. Give the config a `serve` command, or each version its own `url`."
        )
        yield Finding("no-partner", "warning", "", 0, message)


def _without(planned: Schedule, left_out: Mapping[str, ScheduledJob]) -> Schedule:
    canary = planned.canary if planned.canary and planned.canary.id not in left_out else None
    shards = [
        replace(shard, jobs=[job for job in shard.jobs if job.id not in left_out])
        for shard in planned.shards
    ]
    return replace(planned, canary=canary, shards=shards)
