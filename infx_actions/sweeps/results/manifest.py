"""The manifest against which InferenceX's own tools check a run: its plan, commit and attempt."""

from typing import Any

from infx_actions.core.settings import Settings
from infx_actions.jobs.dispatch.settings import dispatch_settings
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.plan.file import PlanJson, benchmark_jobs
from infx_actions.planning.workloads import VIDEO

MANIFEST_FILE = "sweep_manifest.json"
_FULL_SWEEP = SweepKind(canary=True, fail_fast=True)


def sweep_manifest(plan: PlanJson, decision: Decision, run_id: int, attempt: int) -> dict[str, Any]:
    return {
        "head": decision.head_sha or decision.checkout_sha,
        "run-id": run_id,
        "run-attempt": attempt,
        "matrix": plan,
        "video-full-sweep": _measures_in_full(decision),
        "full-sweep": decision.kind == _FULL_SWEEP,
    }


def manifest_artifacts(plan: PlanJson, decision: Decision, settings: Settings) -> dict[str, str]:
    """The names under which a run uploads its manifest, by the setting that gives each."""
    names = dispatch_settings(settings)
    has_video = any(job.scenario == VIDEO for job in benchmark_jobs(plan))
    wanted = {
        "manifest": names.manifest,
        "video-manifest": names.video_manifest if has_video and _measures_in_full(decision) else "",
    }
    return {setting: name for setting, name in wanted.items() if name}


def _measures_in_full(decision: Decision) -> bool:
    return decision.sweep and not (decision.kind.evals_only or decision.kind.agentx_fast)
