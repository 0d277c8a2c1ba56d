"""Times the commands on any repository: `python -m scripts.benchmark PATH`."""

import os
import tempfile
from pathlib import Path
from typing import Any

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit, table
from infx_actions.commands.console.run import run
from infx_actions.core.project import local_project
from infx_actions.planning.configs.fleet import Fleet
from scripts.benchmark.cases import SCALE, YARDSTICK, build_cases
from scripts.benchmark.measure import Cost, measure

_NOT_PASSED_ON = ("GITHUB_", "GIT_", "INFX_", "INFERENCEX_", "PYTHONDONTWRITEBYTECODE")


@click.command("benchmark", cls=Command)
@click.argument(
    "repository", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--rounds", type=click.IntRange(min=1), default=20, show_default=True)
@format_option
def command(repository: Path, rounds: int, output_format: str) -> None:
    """Time the commands on a copy of a repository's files.

    The yardstick is a fresh Python that reads the same config files with yaml.safe_load.
    """
    fleet = Fleet(local_project(repository)).require_readable()
    environ = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_PASSED_ON)}
    with tempfile.TemporaryDirectory() as scratch:
        # Both sides get bytecode, as they would from an installer; nothing else is cached.
        environ["PYTHONPYCACHEPREFIX"] = f"{scratch}/bytecode"
        costs = measure(build_cases(fleet, Path(scratch)), rounds, environ)
    rows = [_row(name, costs) for name in costs if not name.endswith(f"{SCALE}x")]
    headers = ["Command", "CPU ms", "Yardsticks", "MB", f"Time at {SCALE}x", f"Memory at {SCALE}x"]
    emit(output_format, rows, lambda: table(headers, ([*row.values()] for row in rows)))


def _row(name: str, costs: dict[str, Cost]) -> dict[str, Any]:
    own, scaled = costs[name], costs.get(f"{name}, {SCALE}x")
    return {
        "command": name,
        "cpu-ms": round(own.seconds * 1000),
        "yardsticks": round(own.seconds / costs[YARDSTICK].seconds, 3),
        "megabytes": round(own.megabytes),
        "scaled-time": scaled and round(scaled.seconds / own.seconds, 1),
        "scaled-memory": scaled and round(scaled.megabytes / own.megabytes, 1),
    }


if __name__ == "__main__":
    run(command, "python -m scripts.benchmark")
