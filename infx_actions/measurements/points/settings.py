"""The `measurement` section of the settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class MeasurementSettings:
    max_failed_share: float
    min_duration_share: float
    fast_seconds: int
    min_sample_share: float
    task_samples: Mapping[str, int]
    cluster_suffixes: Sequence[str]
    evals_reset_layout: bool
    video_bundle_prefix: str


def measurement_settings(settings: Settings) -> MeasurementSettings:
    return settings.section("measurement", MeasurementSettings)
