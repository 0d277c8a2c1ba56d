"""The keys of the `dispatch` section that concern a whole sweep. jobs/running has the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class DispatchSettings:
    priority_file: str
    scheduler: bool
    node_label: bool
    skip_queue_label: bool
    names_are_labels: bool
    runs_on: Sequence[str]
    allowed_overrides: Sequence[str]
    usual_job_minutes: int
    fingerprint: Sequence[str]
    fingerprint_if_exists: str
    tooling: Sequence[str]
    manifest: str
    video_manifest: str
    job_events: str
    fork_workflow: str


def dispatch_settings(settings: Settings) -> DispatchSettings:
    values: dict[str, Any] = settings.section("dispatch", dict)
    return DispatchSettings(
        **{field.name: values[field.name] for field in fields(DispatchSettings)}
    )
