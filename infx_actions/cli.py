"""`infx NAME`, which is the same code as `python -m infx_actions.NAME`."""

from importlib import import_module

import click

from infx_actions import __version__
from infx_actions.console.options import Group

COMMANDS = (
    "init",
    "matrix",
    "changelog",
    "plan",
    "lint",
    "golden",
    "gate",
    "dispatch",
    "links",
    "evals",
    "results",
    "reuse",
    "artifacts",
    "signoff",
    "status",
    "benchmark",
    "release",
)


class _LazyGroup(Group):
    """Imports a command only when it is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"infx_actions.{cmd_name}.command").command
        return command


@click.group(cls=_LazyGroup)
@click.version_option(__version__)
def infx() -> None:
    """Check, plan, run and review the sweeps of a GPU inference benchmark."""
