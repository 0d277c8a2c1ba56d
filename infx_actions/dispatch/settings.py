"""The `dispatch` section of the settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class DispatchSettings:
    priority_file: str
    scheduler: bool
    runs_on: Sequence[str]
    timeout_minutes: int
    launcher: Sequence[str]
    post_process: Sequence[str]
    cleanup: Sequence[str]
    variables: Mapping[str, str]
    allowed_overrides: Sequence[str]
    result_wait_seconds: int
    logs: Sequence[str]
    traces: Sequence[str]
    video_files: Sequence[str]
    fork_workflow: str


def dispatch_settings(settings: Settings) -> DispatchSettings:
    return settings.section("dispatch", DispatchSettings)
