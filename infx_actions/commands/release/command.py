"""`infx release`."""

from pathlib import Path

import click

from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit, table
from infx_actions.commands.release.trees import build_trees
from infx_actions.core.resources import resource


@click.command(cls=Command)
@click.argument("out", type=click.Path(path_type=Path))
@click.option(
    "--source",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A checkout of infx_actions. Default: the one that this command runs from.",
)
@format_option
def command(out: Path, source: Path | None, output_format: str) -> int:
    """Build in OUT, for each action, the tree to publish as the repository infx/NAME."""
    trees = {name: str(tree) for name, tree in build_trees(source or resource(""), out).items()}
    emit(output_format, trees, lambda: table(["Action", "Tree"], trees.items()))
    return 0
