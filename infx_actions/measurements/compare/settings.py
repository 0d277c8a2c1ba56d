"""The `compare` section of the settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class CompareSettings:
    fail_on_regression: bool
    sweep_replaces_curve: bool
    # By metric: the share by which it must move before that is more than noise.
    curve_limits: Mapping[str, float]
    point_limits: Mapping[str, float]
    standard_errors: float
    history_runs: int


def compare_settings(settings: Settings) -> CompareSettings:
    return settings.section("compare", CompareSettings)
