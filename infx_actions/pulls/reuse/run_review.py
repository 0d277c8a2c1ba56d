"""The review of a run on GitHub, from its artifacts. `policy` is the base branch's project."""

from dataclasses import replace

from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.measurements.compare.baseline import Baseline
from infx_actions.planning.configs.prices import load_prices
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.sweeps.results.report import readable_thresholds
from infx_actions.sweeps.results.review import SweepReview, review
from infx_actions.sweeps.stored.artifacts import Contents


def review_run(policy: Project, contents: Contents, baseline: Baseline) -> SweepReview:
    """The review of a run on GitHub, from its artifacts.

    Thresholds that cannot be read are among its findings.
    """
    results = contents.results
    results = replace(results, benchmarks=[*results.benchmarks, *contents.repeats])
    faults: list[Finding] = []
    thresholds = readable_thresholds(policy, None, faults) if results.evals else None
    kind = contents.decision.kind if contents.decision else SweepKind()
    seen = review(results, policy.settings, baseline, contents.plan, kind, thresholds)
    prices = load_prices(policy, faults) if seen.comparison.capacities else seen.prices
    return replace(seen, findings=(*faults, *seen.findings), prices=prices)
