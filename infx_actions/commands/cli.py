"""`infx NAME`, which is the same code as `python -m infx_actions.NAME`."""

from importlib import import_module

import click

from infx_actions import __version__
from infx_actions.commands.console.options import Group
from infx_actions.core.text import did_you_mean

_SECTIONS = {
    "Getting started": ("init", "run", "doctor", "shadow"),
    "Making a change": ("matrix", "changelog", "plan", "inputs", "lint", "explain", "golden"),
    "Results and merging": ("results", "evals", "history", "bisect", "reuse"),
    "Steps of the workflows, which you seldom type": (
        "gate",
        "carry",
        "dispatch",
        "artifacts",
        "links",
        "signoff",
        "status",
    ),
}
COMMANDS = tuple(name for names in _SECTIONS.values() for name in names)


class _LazyGroup(Group):
    """Imports a command only when it is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"infx_actions.commands.{cmd_name}.command").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # Click suggests only among the commands that are loaded.
        is_unknown = args[0] not in COMMANDS and not ctx.resilient_parsing
        if is_unknown and (suggestion := did_you_mean(args[0], COMMANDS)):
            ctx.fail(f"There is no command `{args[0]}`. {suggestion}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, names in _SECTIONS.items():
            rows = [
                (name.ljust(width), command.get_short_help_str(limit=120))
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(cls=_LazyGroup)
@click.version_option(__version__)
def infx() -> None:
    """Check, plan, run and review the sweeps of a GPU inference benchmark."""
