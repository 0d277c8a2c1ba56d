"""Builds the tree to publish for each action: `python -m scripts.release OUT`.

`owner/name@v1` needs action.yml at a repository's root, so each action gets a whole tree.
"""

import shutil
import tempfile
from pathlib import Path

import click

from infx_actions import __version__
from infx_actions.commands.console.options import Command, format_option
from infx_actions.commands.console.output import emit, table
from infx_actions.commands.console.run import run
from infx_actions.commands.init.actions_repo import ROOT_ACTION
from infx_actions.core.errors import InfxError, UsageError
from infx_actions.core.yaml_loader import load_yaml

ROOT = Path(__file__).resolve().parent.parent
SHARED = (
    "infx_actions",
    "schemas",
    "requirements",
    "scripts/action.py",
    "scripts/start.py",
    "LICENSE",
)
_UP_TO_ROOT = "$GITHUB_ACTION_PATH/../../../"


def action_files(source: Path) -> dict[str, Path]:
    """Each action of a checkout, by the name that it is published under."""
    nested = sorted(source.glob(".github/actions/*/action.yml"))
    return {ROOT_ACTION: source / "action.yml"} | {file.parent.name: file for file in nested}


def build_trees(source: Path, out: Path) -> dict[str, Path]:
    """Write `out/<name>` for every action: all of them, or none."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InfxError(f"{out} is in use. Remove it, or name a new folder.")
    out = out.resolve()
    if any(out.is_relative_to((source / name).resolve()) for name in SHARED):
        raise UsageError(f"{out} is inside a folder that is copied. Name one elsewhere.")
    out.parent.mkdir(parents=True, exist_ok=True)
    actions = action_files(source)
    with tempfile.TemporaryDirectory(prefix=".infx-", dir=out.parent) as scratch:
        draft = Path(scratch, "trees")
        for name, file in actions.items():
            _build(source, name, file, draft / name)
        draft.replace(out)
    return {name: out / name for name in actions}


def _build(source: Path, name: str, file: Path, tree: Path) -> None:
    text = file.read_text(encoding="utf-8").replace(_UP_TO_ROOT, "$GITHUB_ACTION_PATH/")
    if "$GITHUB_ACTION_PATH/.." in text or "uses: ./" in text:
        raise InfxError(f"{file} reaches outside its tree. Call only `{_UP_TO_ROOT}scripts`.")
    action = load_yaml(text.encode(), str(file)).data
    skipped = shutil.ignore_patterns("__pycache__", ".*")
    if name != ROOT_ACTION:
        shutil.copytree(file.parent, tree, ignore=skipped)
    for part in SHARED:
        (tree / part).parent.mkdir(parents=True, exist_ok=True)
        if (source / part).is_dir():
            shutil.copytree(source / part, tree / part, ignore=skipped)
        else:
            shutil.copy(source / part, tree / part)
    (tree / "action.yml").write_text(text, encoding="utf-8")
    (tree / "README.md").write_text(
        f"# {action['name']}\n\n{action['description']}\n\n"
        f"Use it as `infx/{name}@v{__version__.partition('.')[0]}`; [action.yml](action.yml) "
        f"describes its inputs and outputs. This tree was built from infx_actions "
        f"{__version__}, so make changes there.\n",
        encoding="utf-8",
    )


@click.command(cls=Command)
@click.argument("out", type=click.Path(path_type=Path))
@format_option
def command(out: Path, output_format: str) -> None:
    """Build in OUT, for each action, the tree to publish as the repository infx/NAME."""
    trees = {name: str(tree) for name, tree in build_trees(ROOT, out).items()}
    emit(output_format, trees, lambda: table(["Action", "Tree"], trees.items()))


if __name__ == "__main__":
    run(command, "python -m scripts.release")
