"""`stream-interval`: tokens sent in large batches distort an agentic latency."""

from collections.abc import Iterable, Iterator
from typing import Any

from infx_actions.checks.lint.outcome import Note, Remark
from infx_actions.checks.lint.reading.deployments import LintTarget
from infx_actions.core.settings import Settings
from infx_actions.measurements.points.deployment import Deployment, Key
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.workloads import AGENTIC

RULE = "stream-interval"


def stream_interval(deployment: LintTarget) -> Iterator[Remark]:
    if not deployment.agentic or deployment.for_evals:
        return
    most, stated = deployment.rules.max_stream_interval, deployment.stated(RULE)
    above = [setting for setting in stated if (setting.number or 0) > most]
    unknown = [setting for setting in stated if setting.number is None]
    # A script with several values may never reach the high one at the submitted points.
    is_certain = deployment.has_recipe or len(above) == len(stated)
    for setting in above:
        role = f" for {setting.role}" if setting.role else ""
        message = f"{setting}{role} is above the agentic limit. Set it to {most} or less."
        yield setting.finding(RULE, "error" if is_certain else "warning", message)
    if not deployment.sources:
        yield Note(RULE, "unseen", f"The stream interval of `{deployment.name}` is not known.")
    elif unknown:
        yield Note(RULE, "unseen", f"{unknown[0]} in `{unknown[0].file}` is only known at launch.")
    elif not above:
        yield Note(RULE, "verified", f"`{deployment.name}` sets no stream interval above {most}.")


def on_same_curves(
    jobs: Iterable[MatrixJob], swept: Iterable[MatrixJob], settings: Settings
) -> list[MatrixJob]:
    """The agentic jobs that the dashboard draws on one curve with a swept one."""
    measurement = measurement_settings(settings)
    results: dict[str, Any] = settings.section("results", dict)

    def curve(job: MatrixJob) -> Key:
        return Deployment.planned(job, measurement).curve_key(results["framework_aliases"])

    curves = {curve(job) for job in swept if job.scenario == AGENTIC}
    return [job for job in jobs if job.scenario == AGENTIC and curve(job) in curves]
