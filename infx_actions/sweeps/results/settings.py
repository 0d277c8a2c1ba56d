"""The `results` section of the settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class ResultSettings:
    frontier_points: int
    framework_aliases: Mapping[str, str]
    baseline: str
    ingest_repositories: Mapping[str, str]
    database_target: str


def result_settings(settings: Settings) -> ResultSettings:
    return settings.section("results", ResultSettings)
