"""The required check of the first release's workflow: did everything that had to run succeed?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from infx_actions.core.errors import UsageError
from infx_actions.github.events import Payload

GATE, REUSE, SETUP = "check-changelog", "reuse-sweep-gate", "setup"
# Each job of run-sweep.yml, and the output of `setup` that makes it due.
DUE_WHEN = {
    "canary": "canary",
    "benchmarks": "benchmarks",
    "evals": "evals",
    "collect-results": "jobs",
    "collect-evals": "eval-jobs",
    "trigger-ingest": "ingest",
}


@dataclass(frozen=True, slots=True)
class SweepVerdict:
    faults: list[str]
    reason: str


def judge(needs: Any) -> SweepVerdict:
    """`needs` is the workflow's context of that name. A job may be skipped only if not due."""
    if not isinstance(needs, dict) or GATE not in needs:
        raise UsageError(f"Pass `toJSON(needs)`, from a job that needs `{GATE}` and all others.")
    jobs = {name: Payload(job, "needs") for name, job in needs.items()}
    results = {name: job.text("result") for name, job in jobs.items()}
    gate = jobs[GATE].get("outputs", dict, {})
    setup = jobs[SETUP].get("outputs", dict, {}) if results.get(SETUP) == "success" else {}
    due = [GATE, *([SETUP] if gate.get("sweep") != "false" and results[GATE] == "success" else [])]
    due += [job for job, output in DUE_WHEN.items() if _is_set(setup, output)]
    faults = [
        f"`{name}` ended as `{result or 'unknown'}`."
        for name, result in results.items()
        if result not in ("success", "skipped")
    ]
    for name in due:
        if name not in results:
            faults.append(f"`{name}` was due, but this job does not need it. Add it to `needs`.")
        elif results[name] == "skipped":
            faults.append(f"`{name}` was due, but was skipped.")
    if results.get(SETUP) == "success" and not str(setup.get("jobs", "")).isdecimal():
        faults.append(f"`{SETUP}` did not say how many jobs it planned. Give it the output `jobs`.")
    reuse = jobs[REUSE].get("outputs", dict, {}) if results.get(REUSE) == "success" else {}
    if _is_set(reuse, "blocks-merge"):
        faults.append(
            "Reuse was asked for, but this kind of sweep cannot be reused, so a merge would fail. "
            "Let a full sweep finish, or delete the request and remove the sweep label."
        )
    reason = "The sweep did not pass." if faults else _why_passed(gate, setup, reuse)
    return SweepVerdict(faults, reason)


def _is_set(outputs: Mapping[str, str], name: str) -> bool:
    return outputs.get(name, "") not in ("", "0", "false")


def _why_passed(gate: Mapping[str, str], setup: Mapping[str, str], reuse: Mapping[str, str]) -> str:
    if gate.get("ignored") == "true":
        return "This event does not concern the sweep, whose earlier result stands."
    if reused := next(filter(None, (o.get("reused-run-id") for o in (setup, gate, reuse))), ""):
        return f"Run {reused} is reused in place of this sweep."
    if _is_set(setup, "jobs"):
        return f"Every planned job passed, {setup['jobs']} in all."
    if setup:
        return "The change plans no jobs, so nothing was swept."
    return f"Nothing was swept; the summary of `{GATE}` says why."
