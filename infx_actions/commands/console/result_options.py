"""The inputs that the `evals` and `results` commands share."""

import math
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
goal_option = click.option(
    "--goal",
    multiple=True,
    help="A latency to keep, in quotes: 'p99_ttft<=2', 'p99_tpot<=50ms' or 'median_intvty>=30'.",
)


def _finite(_context: click.Context, _option: click.Parameter, price: float | None) -> float | None:
    if price is not None and math.isnan(price):
        raise click.BadParameter("Give a number.")
    return price


price_option = click.option(
    "--dollars-per-gpu-hour",
    type=click.FloatRange(0, 1_000_000, min_open=True),
    metavar="PRICE",
    callback=_finite,
    help="The price of GPUs that have none in the runners file.",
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
