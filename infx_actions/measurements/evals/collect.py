"""From a folder of eval artifacts to aggregate rows, naming every result that is not used."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json
from infx_actions.core.findings import Finding, Level, errors
from infx_actions.core.text import listing
from infx_actions.measurements.evals.artifacts import (
    EvalSet,
    ResultFile,
    find_sets,
    is_named_as_result,
    read_result,
)
from infx_actions.measurements.evals.metadata import (
    METADATA_FILE,
    Batch,
    EvalMetadata,
    deployment_fields,
    parse_metadata,
)
from infx_actions.measurements.evals.reruns import EvalRuns
from infx_actions.measurements.points.attempts import attempt_of
from infx_actions.measurements.points.deployment import Key
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.folders import artifact_folder, earlier_attempts
from infx_actions.measurements.points.planned import planned_evals
from infx_actions.measurements.points.reconcile import PointIndex
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.planning.plan.file import PlanJson, eval_jobs


@dataclass(frozen=True, slots=True)
class CollectedScores:
    scores: list[EvalScore]
    findings: list[Finding]


def collect(
    root: Path, settings: MeasurementSettings, plan: PlanJson | None = None
) -> CollectedScores:
    """The scores of a whole run. Results without metadata cannot be placed, and are left out."""
    level: Level = "error" if plan and eval_jobs(plan) else "warning"
    if not root.is_dir():
        if plan and level == "warning":
            return CollectedScores([], [])
        message = "There is no such folder. Check its path, and that eval jobs left artifacts."
        return CollectedScores([], [Finding("no-results", level, str(root), 1, message)])
    findings: list[Finding] = []
    runs = EvalRuns(settings)
    remarks: list[tuple[Key | None, list[Finding]]] = []
    for found in _of_newest_attempts(find_sets(root, findings), findings):
        own: list[Finding] = []
        if found.metadata:
            runs.extend(_read_set(found, settings, own))
        else:
            own += _orphans(found, level)
        # Without a plan, nothing would notice if the job's scores were lost after all.
        remarks.append((_job_of(found) if plan else None, own))
    # Attempts that are left have no numbers to order them.
    passed = {job for job, own in remarks if job and not errors(own)}
    again = "Another attempt of this job has no such fault."
    for job, own in remarks:
        findings += (f.at_most_warning(again) for f in own) if job in passed else own
    if not (runs.sound or findings or plan):
        message = f"No folder here holds `{METADATA_FILE}` and results. Check the path."
        findings.append(Finding("no-results", level, str(root), 1, message))
    # Two planned jobs may differ only in what metadata does not record; neither is a rerun.
    index = PointIndex(planned_evals(plan, settings) if plan else [], settings)
    runs.keep_newest(findings, lambda score: len(index.fitting(score)))
    return CollectedScores(runs.scores, findings)


def collect_job(root: Path, settings: MeasurementSettings) -> CollectedScores:
    """The scores of one eval job, whose metadata is optional."""
    findings: list[Finding] = []
    # A launcher leaves its files in the checkout, whose own files are not results.
    checkout = any((root / mark).exists() for mark in (".git", "configs/runners.yaml"))
    sets = find_sets(root, findings, deep=not checkout) if root.is_dir() else []
    scores = [score for found in sets for score in _read_set(found, settings, findings).scores]
    if checkout and not scores:
        message = "This is a checkout, so its subfolders are not searched. Name the one to check."
        findings.append(_not_used(str(root), message, "notice"))
    return CollectedScores(scores, findings)


def _of_newest_attempts(sets: list[EvalSet], findings: list[Finding]) -> list[EvalSet]:
    earlier = earlier_attempts((found.first_file for found in sets), {}, findings)
    return [found for found in sets if artifact_folder(found.first_file) not in earlier]


def _job_of(found: EvalSet) -> Key | None:
    attempt = attempt_of(found.metadata.parent.name) if found.metadata else None
    return attempt.job if attempt else None


def _orphans(found: EvalSet, level: Level) -> Iterator[Finding]:
    message = (
        f"There is no `{METADATA_FILE}` beside or above this result, so it is not used. "
        "Upload the two together."
    )
    for path in found.files:
        if is_named_as_result(path) or ((file := read_result(path)) and file.scores):
            yield Finding("no-metadata", level, path.as_posix(), 1, message)


def _read_set(found: EvalSet, settings: MeasurementSettings, findings: list[Finding]) -> EvalRuns:
    """The newest score of each task and concurrency in one set."""
    job, name = EvalMetadata(deployment_fields({}), None), ""
    if found.metadata:
        name = found.metadata.as_posix()
        try:
            job = parse_metadata(read_json(found.metadata, name), name)
        except InputError as error:
            message = f"The file is not used, because `{METADATA_FILE}` is damaged."
            findings += error.findings
            findings += (_not_used(path.as_posix(), message) for path in found.files)
            return EvalRuns(settings)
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
        if len(concs := {file.conc for file in files if file.conc}) > 1:
            message = (
                f"The results are named for concurrency {listing(sorted(concs))}, but the file "
                "lists no batch. Add `eval_concs` and `completed_eval_concs` in the launcher."
            )
            findings.append(Finding("eval-metadata", "error", name, 1, message))
        else:
            files = [replace(file, conc=None) for file in files]
    runs = EvalRuns(settings)
    for file in files:
        runs.add({**job.fields, "conc": file.conc or job.fields["conc"]}, file)
    runs.keep_newest(findings)
    return runs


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


def _not_used(name: str, message: str, level: Level = "warning") -> Finding:
    return Finding("file-not-used", level, name, 1, message)
