"""The `cost` section of the settings."""

from dataclasses import dataclass

from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class CostSettings:
    budget_gpu_hours: float
    least_job_minutes: float
    measure_again_share: float


def cost_settings(settings: Settings) -> CostSettings:
    return settings.section("cost", CostSettings)
