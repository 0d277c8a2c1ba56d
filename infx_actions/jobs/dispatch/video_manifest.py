"""The manifest against which InferenceX checks a run's video bundles."""

from typing import Any

from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.plan.file import PlanJson, benchmark_jobs
from infx_actions.planning.workloads import VIDEO

MANIFEST_FILE = "sweep_manifest.json"
_FULL_SWEEP = SweepKind(canary=True, fail_fast=True)


def video_manifest(
    plan: PlanJson, decision: Decision, run_id: int, attempt: int
) -> dict[str, Any] | None:
    """The manifest of a run's video jobs; None unless it measures video in full."""
    kind = decision.kind
    if not decision.sweep or kind.evals_only or kind.agentx_fast:
        return None
    if not any(job.scenario == VIDEO for job in benchmark_jobs(plan)):
        return None
    return {
        "head": decision.head_sha or decision.checkout_sha,
        "run-id": run_id,
        "run-attempt": attempt,
        "matrix": plan,
        "video-full-sweep": True,
        "full-sweep": kind == _FULL_SWEEP,
    }
