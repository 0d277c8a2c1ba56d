"""The `reuse` section of the settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from infx_actions.core.project import Project
from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class ReuseSettings:
    without_request: Literal["sweep", "fail"]
    workflow: str
    merge_workflow: str
    watched_files: Sequence[str]
    comment_authors: Sequence[str]


def reuse_settings(settings: Settings) -> ReuseSettings:
    return settings.section("reuse", ReuseSettings)


def merge_workflow(project: Project) -> str:
    """The file name of the workflow that a merge starts in this repository."""
    settings = reuse_settings(project.settings)
    own = settings.merge_workflow
    return own if own and project.revision.exists(f".github/workflows/{own}") else settings.workflow
