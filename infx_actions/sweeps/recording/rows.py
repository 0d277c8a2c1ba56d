"""Which results belong in the history, and the runs that earlier rows come from."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.text import plural
from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.history.files import PART_BYTES, HistoryEntry, HistoryFile
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.sweeps.results.baselines import checked_origin, first_defect

Result = Measurement | EvalScore


def kept_rows(results: Iterable[Result], findings: list[Finding]) -> Iterator[Result]:
    """The results that belong in the history. What is left out is counted in `findings`."""
    left_out: defaultdict[str, list[Result]] = defaultdict(list)
    for result in results:
        if reason := _why_left_out(result):
            left_out[reason].append(result)
        else:
            yield result
    for reason, alike in left_out.items():
        message = f"Not recorded: {plural(len(alike), 'result')} {reason}.{first_defect(alike)}"
        findings.append(Finding("not-recorded", "notice", "", 0, message))


def _why_left_out(result: Result) -> str:
    if result.is_synthetic:
        return "with made-up numbers"
    if result.defects:
        return "that failed"
    if isinstance(result, EvalScore) and result.is_partial:
        return "from part of an eval's samples"
    try:
        size = len(json.dumps(result.raw, allow_nan=False))
    except ValueError:
        return "with NaN or Infinity"
    # The branch's files are never changed, so one that is too large to read would stay for good.
    return f"of over {PART_BYTES // 2**20} MiB" if size > PART_BYTES else ""


def imported_runs(results: Iterable[Result], fallback: Origin) -> list[HistoryFile]:
    """A run for each `date` and `run_id` that the rows state."""
    runs: defaultdict[Origin, list[HistoryEntry]] = defaultdict(list)
    for result in results:
        stated = checked_origin(result)
        if not (date := stated.date or fallback.date):
            message = f"`{result}` has no `date`, such as 2026-03-01. Give --date."
            raise InputError.at("schema", result.source, 1, message)
        origin = fallback._replace(date=date, run_id=stated.run_id)
        runs[origin].append(HistoryEntry(result.raw))
    return [HistoryFile(origin, entries) for origin, entries in sorted(runs.items())]
