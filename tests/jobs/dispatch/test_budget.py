"""The budget's label approves the commit that was the head when it was added."""

import pytest

from infx_actions.core.settings import parse_settings
from infx_actions.jobs.cost.estimate import CostEstimate
from infx_actions.jobs.dispatch.budget import why_held
from infx_actions.planning.gate.decision import Decision
from tests.support.github_server import GitHubServer
from tests.support.reuse_routes import ReuseRoutes

LABEL, HEAD = "budget-approved", "b" * 40


@pytest.mark.parametrize(("pushed", "is_held"), [("2025-12-31", False), ("2026-01-02", True)])
def test_the_label_does_not_hold_for_a_later_push(pushed, is_held):
    settings = parse_settings(b"cost: {budget-gpu-hours: 1}\n")
    decision = Decision(True, "", labels=(LABEL,), pr_number=7, head_sha=HEAD)
    with GitHubServer() as server:
        server.permissions["maintainer"] = ("write", "maintain")
        server.record_label(7, LABEL, "maintainer")
        routes = ReuseRoutes(server)
        routes.add_run(100, HEAD, "change", created_at=f"{pushed}T00:00:00Z")
        routes.add_run(101, HEAD, "change", created_at="2026-01-03T00:00:00Z")
        why = why_held(CostEstimate(2, 0, 0), decision, settings, server.environment)
    assert "before this commit was pushed" in why if is_held else not why
