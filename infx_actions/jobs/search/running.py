"""Running a search: probe after probe, until the capacity is known."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InfxError
from infx_actions.core.files import read_json, write_bytes
from infx_actions.core.text import listing, plural
from infx_actions.jobs.running.judge import RESULT_BYTES
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.jobs.running.process import Cancelled
from infx_actions.jobs.search.probes import FAILED, Probes, load_of
from infx_actions.jobs.serving.launcher import NoServer
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.probe import PROBE_KEY, Probe
from infx_actions.measurements.points.validity import is_result_row
from infx_actions.planning.aim import MOST_PROBES


class RunningSearch:
    def __init__(
        self,
        job: PreparedJob,
        measure: Callable[[int, Path], None],
        staging: Path,
        say: Callable[[str], None],
    ) -> None:
        """`measure` runs the job at one concurrency, and stages its files in the folder given."""
        assert job.search
        self._job, self._search, self._measure = job, job.search, measure
        self._staging, self._say = staging, say
        self._probes = Probes(job.search)
        self._count = 0
        # By concurrency: the probe's number, and its row.
        self._rows: dict[int, tuple[int, dict[str, Any]]] = {}
        # That of the latest probe, if it failed.
        self._failure: InfxError | None = None

    def run(self) -> None:
        """Returns only if it has come to an end. The rows are set aside in any case."""
        for conc in self._search.only:
            self._probe(conc)
        if not self._search.only:
            self._find_capacity()
        if self._failure and not self._rows:
            raise self._failure
        if not self._search.only:
            self._write_rows(finished=True)
            self._say(f"After {plural(self._count, 'probe')}: {self._outcome()}")

    def _find_capacity(self) -> None:
        while conc := self._probes.next() or self._control():
            if self._count >= MOST_PROBES:
                raise InfxError(
                    f"The search has not ended after {MOST_PROBES} probes, so the figures are too "
                    "noisy or the range too wide. Measure more requests, or narrow `conc-search`."
                )
            is_control = conc in self._rows
            self._probe(conc)
            if is_control and self._failure:
                raise InfxError(
                    f"Concurrency {conc} worked before and fails now, so the failures above it "
                    f"say nothing of the load. {self._failure}"
                )

    def _control(self) -> int | None:
        """A failure counts as too much load only if a lighter probe works after it."""
        if not (self._failure and self._rows):
            return None
        return self._probes.capacity or min(self._rows)

    def _probe(self, conc: int) -> None:
        self._count += 1
        title, folder = f"Probe {self._count}, c{conc}", self._staging / f"probe-{self._count}"
        try:
            self._measure(conc, folder)
        except (Cancelled, NoServer):
            raise
        except InfxError as error:
            self._failure, self._probes.loads[conc] = error, FAILED
            self._say(f"warning: {title} failed, which misses the goals. {error}")
            self._keep_refused(conc, folder / "refused")
            return
        row = self._row_in(folder / "result")
        self._failure, self._rows[conc] = None, (self._count, dict(row.raw))
        self._write_rows(finished=False)
        goals = self._job.goals
        if (load := load_of(row, goals)) is None:
            lacking = listing(f"`{goal.figure}`" for goal in goals if not goal.load(row))
            raise InfxError(
                f"The result has no {lacking}, so no search can go by it. Have the client report "
                "it, or give a goal on a figure that the row has."
            )
        self._probes.loads[conc] = load
        figures = listing(f"{goal.figure} {goal.value(row):.4g} {goal.unit}" for goal in goals)
        self._say(f"{title}: {figures}, which {'meets' if load <= 1 else 'misses'} the goals.")

    def _row_in(self, folder: Path) -> Measurement:
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        rows = list(filter(is_result_row, (read_json(f, f.name, RESULT_BYTES) for f in files)))
        if len(rows) != 1:
            raise InfxError(
                f"A probe left {plural(len(rows), 'result row')}, and a search needs one. Have the "
                "launcher measure just `CONC`."
            )
        return Measurement.parse(rows[0], self._job.name, self._job.limits)

    def _write_rows(self, finished: bool) -> None:
        failed = tuple(sorted(c for c, load in self._probes.loads.items() if load == FAILED))
        for conc, (number, row) in self._rows.items():
            probe = Probe(self._search.start, self._search.end, number, finished, failed)
            # Not `write_json`: a NaN in it is for the measurement rule to judge.
            content = json.dumps(row | {PROBE_KEY: probe.to_json()}, indent=2).encode()
            write_bytes(self._staging / "result" / f"agg_{self._job.name}_c{conc}.json", content)

    def _keep_refused(self, conc: int, folder: Path) -> None:
        if folder.exists():
            shutil.copytree(folder, self._staging / "refused" / f"c{conc}", dirs_exist_ok=True)

    def _outcome(self) -> str:
        capacity, search = self._probes.capacity, self._search
        if capacity is None:
            return f"no load from concurrency {search.start} meets the goals."
        if capacity == search.end:
            return f"even concurrency {capacity} meets the goals. Raise `end` to find the limit."
        return f"concurrency {capacity} is the highest that meets the goals."
