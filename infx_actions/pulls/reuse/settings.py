"""The `reuse` section of the settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class ReuseSettings:
    without_request: Literal["sweep", "fail"]
    workflow: str
    watched_files: Sequence[str]
    comment_authors: Sequence[str]


def reuse_settings(settings: Settings) -> ReuseSettings:
    return settings.section("reuse", ReuseSettings)
