"""What the readers of results need from the `decision.json` beside a plan."""

from pathlib import Path

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.planning.gate.decision import Decision, read_decision


def was_fast(plan_file: Path | None, findings: list[Finding]) -> bool:
    """Whether the plan was run under `agentx-fast`, which gives agentic benchmarks less time."""
    decision = decision_beside(plan_file, findings)
    return bool(decision and decision.kind.agentx_fast)


def decision_beside(plan_file: Path | None, findings: list[Finding]) -> Decision | None:
    if plan_file is None or not (path := plan_file.parent / "decision.json").exists():
        return None
    try:
        return read_decision(path)
    except InputError as error:
        findings += error.findings
        return None
