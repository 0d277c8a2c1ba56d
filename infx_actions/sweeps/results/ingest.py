"""The `repository_dispatch` events that ask the dashboard to take in a run's results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from infx_actions.core.errors import InfxError
from infx_actions.core.findings import Finding, Level
from infx_actions.core.text import listing
from infx_actions.measurements.points.coverage import Coverage
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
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


def partial_run_finding(
    benchmarks: Sequence[Measurement],
    evals: Sequence[EvalScore],
    coverages: Sequence[Coverage[Any]],
    settings: ResultSettings,
) -> Finding | None:
    """What the dashboard would lack, or would show though it is no measurement."""
    said = [coverage.sentence() for coverage in coverages if not coverage.complete]
    failed = [f"`{each}`" for each in benchmarks if each.defects]
    failed += [f"`{score}`" for score in evals if score.defects]
    if failed:
        said.append(f"It holds results that do not count: {listing(failed, 5)}.")
    if not said:
        return None
    level: Level = "warning" if settings.ingest_partial_runs else "error"
    remedy = (
        "To refuse such a run, set `results.ingest-partial-runs` to false."
        if settings.ingest_partial_runs
        else "Nothing is sent, as `results.ingest-partial-runs` asks. Run the failed jobs again."
    )
    return Finding("partial-run", level, "", 0, f"The run is partial. {' '.join(said)} {remedy}")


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
