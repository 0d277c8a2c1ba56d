"""From a folder of eval artifacts to aggregate rows, naming every result that is not used."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json
from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import listing
from infx_actions.evals.artifacts import (
    EvalSet,
    ResultFile,
    find_sets,
    is_named_as_result,
    read_result,
)
from infx_actions.evals.metadata import (
    METADATA_FILE,
    Batch,
    Job,
    aggregate_row,
    deployment_fields,
    parse_metadata,
)
from infx_actions.evals.reconcile import planned_evals
from infx_actions.matrix.rows import Row
from infx_actions.plan.file import PlanJson, eval_rows


@dataclass(frozen=True, slots=True)
class Collection:
    rows: list[Row]
    findings: list[Finding]


@dataclass(frozen=True, slots=True)
class _Attempt:
    """One task's row from one file."""

    row: Row
    age: tuple[bool, float, int]
    identity: tuple[Any, ...]


def collect(root: Path, plan: PlanJson | None = None) -> Collection:
    """The rows of a whole run. Results without metadata cannot be placed, and are left out."""
    level: Level = "error" if plan and any(eval_rows(plan)) else "warning"
    if not root.is_dir():
        if plan and level == "warning":
            return Collection([], [])
        message = "There is no such folder. Check its path, and that eval jobs left artifacts."
        return Collection([], [Finding("no-results", level, str(root), 1, message)])
    findings: list[Finding] = []
    attempts: list[_Attempt] = []
    for found in find_sets(root, findings):
        if found.metadata:
            attempts += _attempts(found, findings)
        else:
            findings += _orphans(found, level)
    if not (attempts or findings or plan):
        message = f"No folder here holds `{METADATA_FILE}` and results. Check the path."
        findings.append(Finding("no-results", level, str(root), 1, message))
    # Two planned jobs may differ only in what metadata does not record; neither is a rerun.
    jobs = planned_evals(plan).count_matching if plan else None
    return Collection([a.row for a in _newest(attempts, findings, jobs)], findings)


def collect_job(root: Path) -> Collection:
    """The rows of one eval job, whose metadata is optional."""
    findings: list[Finding] = []
    attempts: list[_Attempt] = []
    for found in find_sets(root, findings, one_job=True) if root.is_dir() else ():
        attempts += _attempts(found, findings)
    return Collection([attempt.row for attempt in attempts], findings)


def _orphans(found: EvalSet, level: Level) -> Iterator[Finding]:
    message = (
        f"There is no `{METADATA_FILE}` beside or above this result, so it is not used. "
        "Upload the two together."
    )
    for path in found.files:
        if is_named_as_result(path) or ((file := read_result(path)) and file.scores):
            yield Finding("no-metadata", level, path.as_posix(), 1, message)


def _attempts(found: EvalSet, findings: list[Finding]) -> list[_Attempt]:
    """The newest row of each task and concurrency in one set."""
    job, name = Job(deployment_fields({}), None), ""
    if found.metadata:
        name = found.metadata.as_posix()
        try:
            job = parse_metadata(read_json(found.metadata, name), name)
        except InputError as error:
            message = f"The file is not used, because `{METADATA_FILE}` is damaged."
            findings += error.findings
            findings += (_not_used(path.as_posix(), message) for path in found.files)
            return []
    if job.unstated:
        keys = listing(f"`{key}`" for key in job.unstated)
        message = f"The file does not state {keys}, which its rows then lack. Fix the launcher."
        findings.append(Finding("eval-metadata", "warning", name, 1, message))
    files = list(_read_all(found, findings))
    if name and not files:
        message = "The job left no `results*.json`. Read its log, and run it again."
        findings.append(Finding("no-results", "error", name, 1, message))
    if job.batch:
        findings += _batch_findings(job.batch, files, name)
        files = [file for file in files if file.conc in job.batch.completed]
    elif name:
        files = [replace(file, conc=None) for file in files]
    damaged = [file for file in files if file.faults]
    attempts = []
    for file in files:
        if newer := next((other for other in damaged if _replaces(other, file)), None):
            message = f"The file is not used: its rerun `{newer.name}` is damaged."
            findings += [_not_used(file.name, message)] if file.scores else []
            continue
        deployment = {**job.fields, "conc": file.conc or job.fields["conc"]}
        for scores in file.scores:
            row = aggregate_row(deployment, scores, file.name)
            attempts.append(_Attempt(row, file.age, (scores.task, *deployment.items())))
    return _newest(attempts, findings)


def _read_all(found: EvalSet, findings: list[Finding]) -> Iterator[ResultFile]:
    has_named = any(map(is_named_as_result, found.files))
    for path in found.files:
        file = read_result(path)
        if file is None:
            findings.append(_not_used(path.as_posix(), "The file is no eval result.", "notice"))
        elif file.faults and has_named and not is_named_as_result(path):
            findings += (f.at_most_warning("It is not named as a result.") for f in file.faults)
        else:
            findings += file.faults
            yield file


def _replaces(damaged: ResultFile, file: ResultFile) -> bool:
    """Whether a damaged file is a later run of this one, whose old scores would mislead."""
    tasks = {"", *(scores.task for scores in file.scores)}
    comparable = damaged.recorded is not None and file.recorded is not None
    later = damaged.age > file.age if comparable else damaged.age[2] > file.age[2]
    return later and damaged.conc == file.conc and damaged.legible_task in tasks


def _batch_findings(batch: Batch, files: list[ResultFile], name: str) -> Iterator[Finding]:
    def fault(cause: str, concs: Iterable[int]) -> Iterator[Finding]:
        if named := listing(sorted(concs)):
            message = f"Concurrency {named} {cause}. Read the job's log, and run it again."
            yield Finding("missing-concurrency", "error", name, 1, message)

    requested, completed, failed = map(set, (batch.requested, batch.completed, batch.failed))
    tasks: defaultdict[int | None, set[str]] = defaultdict(set)
    for file in files:
        if file.conc in completed:
            tasks[file.conc].update(scores.task for scores in file.scores)
        else:
            message = "Its name ends in no `_conc<N>` that the batch completed, so it is not used."
            yield _not_used(file.name, message, "warning" if file.conc in requested else "error")
    repeated = {c for cs in (batch.requested, batch.completed) for c in cs if cs.count(c) > 1}
    yield from fault("is listed twice", repeated)
    yield from fault("failed, so its score is missing", failed)
    yield from fault("was requested, but its score is missing", requested - completed - failed)
    yield from fault("was completed, but not requested", completed - requested)
    yield from fault("is marked as completed, but its file is missing", completed - tasks.keys())
    for task in sorted(set().union(*tasks.values())):
        lacking = (conc for conc, own in tasks.items() if conc and own and task not in own)
        yield from fault(f"is missing `{task}`, which the others have", lacking)


def _newest(
    attempts: list[_Attempt], findings: list[Finding], jobs: Callable[[Row], int] | None = None
) -> list[_Attempt]:
    """Of attempts with one identity the newest, or as many as there were `jobs`."""
    winners: dict[tuple[Any, ...], _Attempt] = {}
    seen: Counter[tuple[Any, ...]] = Counter()
    lost: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    dropped = set()
    for attempt in sorted(attempts, key=lambda a: (a.age, a.row["source"]), reverse=True):
        winner = winners.setdefault(attempt.identity, attempt)
        seen[attempt.identity] += 1
        if winner is not attempt and seen[attempt.identity] > (jobs(attempt.row) if jobs else 1):
            dropped.add(id(attempt))
            lost[attempt.row["source"], winner.row["source"]].append(f"`{attempt.row['task']}`")
    for (old, new), tasks in lost.items():
        message = f"{listing(tasks, 3)} was rerun, so this is not used: the newest is `{new}`."
        findings.append(Finding("rerun", "notice", old, 1, message))
    return [attempt for attempt in attempts if id(attempt) not in dropped]


def _not_used(name: str, message: str, level: Level = "warning") -> Finding:
    return Finding("file-not-used", level, name, 1, message)
