"""The inputs that the `evals` and `results` commands share."""

import re
from pathlib import Path

import click

from infx_actions.core.errors import InputError, UsageError
from infx_actions.core.findings import Finding
from infx_actions.core.project import local_project
from infx_actions.core.settings import Settings
from infx_actions.measurements.points.settings import MeasurementSettings, measurement_settings

PATH = click.Path(path_type=Path)

plan_option = click.option(
    "--plan", "plan_file", type=PATH, help="The run's plan, to find points that have no result."
)


def aggregate_path(prefix: str, name: str) -> Path:
    if not re.fullmatch(r"[\w.-]+", name):
        raise UsageError("NAME is part of a file name. Use letters, digits, `_`, `.` and `-`.")
    return Path(f"{prefix}{name}.json")


def settings_or_defaults(findings: list[Finding]) -> MeasurementSettings:
    """The settings of measurements, or their defaults if they cannot be read.

    Damaged settings fail the step, but must not cost the results either.
    """
    try:
        return measurement_settings(local_project().settings)
    except InputError as error:
        findings += error.findings
        return measurement_settings(Settings())
