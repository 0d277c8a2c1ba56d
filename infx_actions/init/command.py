"""`infx init`."""

import os
from pathlib import Path

import click

from infx_actions.changelog.driver import DRIVER, attributes_line
from infx_actions.console.options import Command, dry_run_option, format_option
from infx_actions.console.output import emit, say
from infx_actions.core.files import write_bytes
from infx_actions.core.git import Git
from infx_actions.core.project import find_root, open_project
from infx_actions.core.revisions import WorkingTree
from infx_actions.init.starter import SCHEMA_FOLDER, Starter, starter_files

_NEXT = """
Next:
  git add -A && git commit -m "Add the benchmark pipeline"
  infx matrix                     # the sweep
  infx changelog install-driver   # no more conflicts in the changelog"""


@click.command("init", cls=Command)
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@dry_run_option
@format_option
def command(folder: Path | None, dry_run: bool, output_format: str) -> None:
    """Put a working pipeline into a repository, overwriting nothing.

    FOLDER is the repository's root. Default: the repository around the current folder.
    """
    root = folder or find_root()
    project = open_project(WorkingTree(root))
    files = starter_files(project, project.layout.main_branch or _main_branch(root))
    # A dangling link is somebody's file too.
    files = [
        f._replace(skipped="it exists") if os.path.lexists(root / f.path) else f for f in files
    ]
    written = [file for file in files if not file.skipped]
    for file in [] if dry_run else written:
        write_bytes(root / file.path, file.content)
        if file.executable:
            mode = (root / file.path).stat().st_mode
            (root / file.path).chmod(mode | (mode & 0o444) >> 2)
    skipped = {file.path: file.skipped for file in files if file.skipped}
    data = {"written": [file.path for file in written], "skipped": skipped}
    emit(output_format, data, lambda: _listing(files, dry_run))
    attributes = project.revision.read(".gitattributes")
    if attributes is not None and DRIVER.encode() not in attributes:
        say(f"Add this line to your .gitattributes: {attributes_line(project)}")
    if written and not dry_run:
        say(_NEXT if (root / ".git").exists() else _NEXT.replace("git add", "git init && git add"))


def _main_branch(root: Path) -> str:
    if not (root / ".git").exists():
        return "main"
    git = Git(root)
    copies = git.main_branches() or [git.current_branch() or "main"]
    return copies[-1].removeprefix("origin/").removeprefix("upstream/")


def _listing(files: list[Starter], dry_run: bool) -> str:
    lines: dict[str, None] = {}
    for file in files:
        path = f"{SCHEMA_FOLDER}/" if file.path.startswith(SCHEMA_FOLDER) else file.path
        done = f"{'would write' if dry_run else 'wrote'} {path}"
        lines[f"skipped {path}: {file.skipped}" if file.skipped else done] = None
    return "\n".join(lines)
