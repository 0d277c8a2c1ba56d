"""The `carry-over` section of the settings."""

from collections.abc import Sequence
from dataclasses import dataclass

from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class CarrySettings:
    enabled: bool
    max_age_days: float
    fixed_images: Sequence[str]


def carry_settings(settings: Settings) -> CarrySettings:
    return settings.section("carry-over", CarrySettings)
