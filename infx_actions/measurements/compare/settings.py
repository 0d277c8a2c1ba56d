"""The `compare` section of the settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from infx_actions.core.settings import Settings
from infx_actions.measurements.compare.evidence import GROUP_RULE
from infx_actions.measurements.compare.metrics import Metric


@dataclass(frozen=True, slots=True)
class CompareSettings:
    fail_on_regression: bool
    take_turns: bool
    sweep_replaces_curve: bool
    # By metric: the share by which it must move before that is more than noise.
    curve_limits: Mapping[str, float]
    point_limits: Mapping[str, float]
    standard_errors: float
    history_runs: int

    def limit(self, metric: Metric, points: int) -> float:
        """The merit that the median of this many points may lose as noise."""
        limits = self.point_limits if points == 1 else self.curve_limits
        return metric.step_of_loss(limits[metric.key])

    def least_step(self, metric: Metric) -> float:
        """Whatever can be a loss can be a step, or it would count against every later run."""
        return metric.step_of_loss(self.curve_limits[metric.key]) * GROUP_RULE.floor


def compare_settings(settings: Settings) -> CompareSettings:
    return settings.section("compare", CompareSettings)
