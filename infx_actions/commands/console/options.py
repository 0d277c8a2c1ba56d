"""The click classes and options that all commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Command(click.Command):
    """Adds two habits to click's commands.

    Every option `--a-b` is also read from `INFX_A_B`, which is how actions pass their inputs
    without a shell. An option with `multiple=True` takes several values after one flag.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings.setdefault("help_option_names", ["-h", "--help"])
        for option in self.params:
            if isinstance(option, click.Option):
                extra = [option.envvar] if isinstance(option.envvar, str) else option.envvar or []
                option.envvar = [variable_for(option), *extra]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = {flag for option in self.params if option.multiple for flag in option.opts}
        spread: list[str] = []
        flag = None
        for argument in args:
            if flag and spread[-1] == flag:
                pass  # The first value may start with a dash.
            elif argument.startswith("-"):
                flag = name if (name := argument.partition("=")[0]) in lists else None
            elif flag:
                spread.append(flag)
            spread.append(argument)
        return super().parse_args(ctx, spread)


class Group(click.Group):
    command_class = Command

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings.setdefault("help_option_names", ["-h", "--help"])


def variable_for(option: click.Option) -> str:
    return "INFX_" + option.opts[0].lstrip("-").upper().replace("-", "_")


def stacked(*options: Decorator) -> Decorator:
    """Several options as one decorator, listed in this order."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _chosen_format(_context: click.Context, _option: click.Parameter, value: str | None) -> str:
    return value or ("table" if sys.stdout.isatty() else "json")


format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json"]),
    callback=_chosen_format,
    help="Default: a table on a terminal, JSON in a pipe.",
)
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Print what would be written, and write nothing."
)
base_ref_option = click.option(
    "--base-ref", help="The branch that the change is for. Default: the main branch."
)
head_ref_option = click.option(
    "--head-ref", help="The change. Default: the working tree, uncommitted edits included."
)
changelog_file_option = click.option("--changelog-file", help="Default: perf-changelog.yaml.")
from_event_option = click.option(
    "--from-event",
    is_flag=True,
    help="In Actions: take the change from the event, and fetch the history that it needs.",
)
event_name_option = click.option(
    "--event-name", envvar="GITHUB_EVENT_NAME", help="Default: the workflow's event."
)
event_payload_option = click.option(
    "--event-path",
    envvar="GITHUB_EVENT_PATH",
    type=click.Path(path_type=Path),
    help="The event's payload. Default: the workflow's.",
)
