"""The `signoff` section of the settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from infx_actions.checks.lint.settings import require_expressions
from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class SignoffSettings:
    phrase: str
    checklist_files: list[str]
    detail_heading: str
    items: Mapping[str, str]
    optional_checks: list[int]
    skipped_checks: list[int]
    overview_hardware: list[str]
    recipe_sources: list[str]
    core_owners: list[str]
    allow_own_change: bool
    status_context: str
    warning_status: str
    comment_authors: list[str]


def signoff_settings(settings: Settings) -> SignoffSettings:
    section = settings.section("signoff", SignoffSettings)
    require_expressions(settings, ("signoff", "items"), section.items.values())
    return section
