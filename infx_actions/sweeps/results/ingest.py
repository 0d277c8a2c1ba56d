"""The `repository_dispatch` events that ask the dashboard to take in a run's results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from infx_actions.core.errors import InfxError
from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import listing
from infx_actions.measurements.points.coverage import Coverage
from infx_actions.measurements.points.defects import sentences
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.possible import why_impossible
from infx_actions.measurements.points.synthetic import synthetic_sentence
from infx_actions.planning.plan.file import PlanJson, benchmark_jobs
from infx_actions.planning.workloads import AGENTIC, VIDEO
from infx_actions.sweeps.results.settings import ResultSettings


@dataclass(frozen=True, slots=True)
class IngestEvent:
    event_type: str
    client_payload: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        """The body of the API call."""
        return {"event_type": self.event_type, "client_payload": self.client_payload}


def ingest_repository(settings: ResultSettings, repository: str) -> str:
    """Where this repository's results go; empty if nowhere."""
    targets = {source.lower(): target for source, target in settings.ingest_repositories.items()}
    return targets.get(repository.lower(), "")


def synthetic_finding(results: Sequence[Measurement | EvalScore]) -> Finding | None:
    """The dashboard takes a run whole, so one made-up result keeps all of it back."""
    made_up = [result for result in results if result.is_synthetic]
    if not made_up:
        return None
    said = f"{synthetic_sentence(len(made_up))} Such a run is never ingested."
    if len(made_up) == len(results):
        return Finding("synthetic-result", "warning", "", 0, said)
    names = listing((f"`{result}`" for result in made_up), 5)
    message = f"{said} Its real results are kept back too. Sweep again, and measure {names}."
    return Finding("synthetic-result", "error", "", 0, message)


def shortcomings(
    benchmarks: Sequence[Measurement],
    evals: Sequence[EvalScore],
    coverages: Sequence[Coverage[Any]],
) -> list[str]:
    """Why a run is not whole, passed and possible; a sentence for each kind of reason."""
    said = [coverage.sentence() for coverage in coverages if not coverage.complete]
    results: list[Measurement | EvalScore] = [*benchmarks, *evals]
    kinds: dict[str, list[tuple[object, str]]] = {
        "do not count": [(each, sentences(each.defects)) for each in results],
        "cannot be true": [(each, why_impossible(each)) for each in benchmarks],
        "are of part of their samples": [(each, _samples_scored(each)) for each in evals],
    }
    for kind, judged in kinds.items():
        if faults := [(result, why) for result, why in judged if why]:
            names = listing((f"`{result}`" for result, _ in faults), 5)
            said.append(f"It holds results that {kind}: {names}. {faults[0][1]}")
    return said


def _samples_scored(score: EvalScore) -> str:
    return f"{score.samples} of {score.all_samples} were scored." if score.is_partial else ""


def partial_run_finding(said: Sequence[str], run_id: int, *, is_accepted: bool) -> Finding:
    """A run replaces the curves that are published, so a bad one needs a person's word."""
    level: Level = "warning" if is_accepted else "error"
    remedy = (
        "It is sent, as someone has accepted this run."
        if is_accepted
        else "Run its failed jobs again. To send it as it is, start the workflow `Ingest Again` "
        f"with `run-id` {run_id}, or give `--accept-run {run_id}`."
    )
    message = f"Run {run_id} is not fit to publish. {' '.join(said)} {remedy}"
    return Finding("partial-run", level, "", 0, message)


def ingest_events(
    benchmarks: Sequence[Measurement],
    evals: Sequence[EvalScore],
    plan: PlanJson | None,
    *,
    source_run_id: int,
    merge_run_id: int,
    database_target: str,
    bundles: Sequence[str] = (),
) -> list[IngestEvent]:
    """The source run holds the rows; it is the merge's own run unless a sweep is reused."""
    measured = {each.deployment.scenario for each in benchmarks if not each.defects}
    planned = {job.scenario for job in benchmark_jobs(plan)} if plan else set()
    source, merge = str(source_run_id), str(merge_run_id)
    events = []
    if measured - {VIDEO} or any(not score.defects for score in evals):
        payload = {"source-run-id": source, "merge-run-id": merge}
        if AGENTIC in measured | planned:
            payload["database-target"] = database_target
            events.append(IngestEvent("ingest-agentic-results", payload))
        else:
            events.append(IngestEvent("ingest-results", payload))
    if VIDEO in measured or (VIDEO in planned and bundles):
        payload = {"source_run_id": source, "merge_run_id": merge}
        events.append(IngestEvent("publish-video-results", payload))
    if not events:
        nor = " and no video bundle" if VIDEO in planned else ""
        raise InfxError(
            f"Run {source} has no usable benchmark or eval row{nor}, so nothing is sent. "
            "Run its failed jobs again, or sweep anew if its artifacts have expired."
        )
    return events
