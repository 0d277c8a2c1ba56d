"""`infx init`."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from infx_actions.checks.changelog.driver import DRIVER, attributes_line
from infx_actions.commands.console.options import Command, dry_run_option, format_option
from infx_actions.commands.console.output import emit, say
from infx_actions.commands.init.actions_repo import parse_actions_repo
from infx_actions.commands.init.copied import LAUNCHERS
from infx_actions.commands.init.old_workflows import REPLACED_FOLDER
from infx_actions.commands.init.settings import InitSettings
from infx_actions.commands.init.setup import Setup, plan_setup
from infx_actions.commands.init.starter import SCHEMA_FOLDER
from infx_actions.core.files import write_bytes
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root, open_project
from infx_actions.core.revisions import WorkingTree
from infx_actions.jobs.serving.aiperf import INSTALL_COMMAND

_UNPUBLISHED = """
The workflows name the actions as `infx/NAME@v1`, which are not on github.com. Push a copy of
infx_actions to GitHub, and point the workflows at it:
  {program} init --actions-repo OWNER/REPO@REF"""
_NEXT = """
Next:
  {git_init}git add -A && git commit -m "Add the benchmark pipeline"
  {program} matrix                     # the sweep
  {program} changelog install-driver   # no more conflicts in the changelog"""

_FIRST_NUMBER = """
For a first number, name your model{address} in configs/main-master.yaml, then:
  {install}
  {program} run --config-keys 'my-model-*' --no-evals"""
_USE_LAUNCHER = """
To use the built-in launcher, give a config `serve` or `url`. For images of vLLM or SGLang, add this
to infx.yaml:
  dispatch:
    launcher: built-in"""


@click.command("init", cls=Command)
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--actions-repo",
    metavar="OWNER/REPO[@REF]",
    help="The copy of infx_actions on GitHub that every action comes from, also in workflows that "
    "an earlier `init` wrote. REF defaults to main. Default: where this was installed from.",
)
@click.option(
    "--launcher",
    type=click.Choice(list(LAUNCHERS)),
    help="Write a config for the built-in launcher: a server in a container, or any running "
    "OpenAI-compatible endpoint. Default: an example with made-up numbers.",
)
@dry_run_option
@format_option
def command(
    folder: Path | None,
    actions_repo: str | None,
    launcher: str | None,
    dry_run: bool,
    output_format: str,
) -> None:
    """Put a working pipeline into a repository, losing no file.

    FOLDER is the repository's root. Default: the repository around the current folder.
    """
    chosen = parse_actions_repo(actions_repo) if actions_repo else None
    root = folder or find_root()
    project = open_project(WorkingTree(root))
    main_branch = project.layout.main_branch or _main_branch(root)
    setup = plan_setup(root, project, main_branch, chosen, launcher)
    if not dry_run:
        _carry_out(root, setup)
    data = {
        "written": [file.path for file in setup.written],
        "skipped": {file.path: file.skipped for file in setup.files if file.skipped},
        "replaced": setup.old_workflows.moves,
        "repointed": list(setup.repointed),
        "profile": project.settings.profile or None,
        "actions-repo": str(setup.actions_repo) if setup.actions_repo else None,
    }
    emit(output_format, data, lambda: _listing(setup, dry_run))
    for note in _notes(project, setup):
        say(note)
    program = project.settings.section("init", InitSettings).command
    if not setup.actions_repo:
        say(_UNPUBLISHED.format(program=program))
    if setup.written and not dry_run:
        git_init = "" if (root / ".git").exists() else "git init && "
        say(_NEXT.format(program=program, git_init=git_init))
    if launcher and not dry_run:
        say(_launcher_note(setup, launcher, program))


def _launcher_note(setup: Setup, launcher: str, program: str) -> str:
    settings = (file.content for file in setup.written if file.path == "infx.yaml")
    if not any(b"launcher: built-in" in content for content in settings):
        return _USE_LAUNCHER
    address = " and your server's `url`" if launcher == "endpoint" else ""
    return _FIRST_NUMBER.format(address=address, install=INSTALL_COMMAND, program=program)


def _main_branch(root: Path) -> str:
    if not (root / ".git").exists():
        return "main"
    git = Git(root)
    copies = git.main_branches() or [git.current_branch() or "main"]
    return copies[-1].removeprefix("origin/").removeprefix("upstream/")


def _carry_out(root: Path, setup: Setup) -> None:
    """The old workflows go first, so that a second `init` finishes one that was interrupted."""
    for path, target in setup.old_workflows.moves.items():
        (root / target).parent.mkdir(parents=True, exist_ok=True)
        os.rename(root / path, root / target)
    for path, content in setup.repointed.items():
        write_bytes(root / path, content)
    for file in setup.written:
        write_bytes(root / file.path, file.content)
        if file.executable:
            mode = (root / file.path).stat().st_mode
            whoever_may_read = (mode & 0o444) >> 2
            (root / file.path).chmod(mode | whoever_may_read)


def _listing(setup: Setup, dry_run: bool) -> str:
    moved, wrote, repointed = (
        ("would move", "would write", "would repoint")
        if dry_run
        else ("moved", "wrote", "repointed")
    )
    lines = [f"{moved} {path} to {target}" for path, target in setup.old_workflows.moves.items()]
    lines += [f"{repointed} {path}" for path in setup.repointed]
    for file in setup.files:
        path = f"{SCHEMA_FOLDER}/" if file.path.startswith(SCHEMA_FOLDER) else file.path
        if path in setup.repointed:
            continue
        if file.skipped:
            lines.append(f"skipped {path}: {file.skipped}")
        else:
            lines.append(f"{wrote} {path}")
    return "\n".join(dict.fromkeys(lines))


def _notes(project: Project, setup: Setup) -> Iterator[str]:
    if project.settings.profile:
        yield f"The profile `{project.settings.profile}` applies to this checkout."
    if replaced := [os.path.basename(path) for path in setup.old_workflows.moves]:
        yield (
            f"The pipeline replaces {', '.join(replaced)}. Their place is now {REPLACED_FOLDER}/, "
            "where GitHub does not run them; delete it when you no longer need them. If branch "
            "protection requires one of their jobs, require `sweep-result` instead."
        )
    if setup.taken_over:
        is_written = any(setup.taken_over.encode() in file.content for file in setup.written)
        lead = "infx.yaml asks for this" if is_written else "To keep this, add it to infx.yaml"
        yield f"{lead}:{setup.taken_over}"
    for path, names in setup.old_workflows.mentions.items():
        yield f"Look over {path}: it stays, and mentions {', '.join(names)}."
    if setup.actions_repo:
        yield f"The workflows take every action from {setup.actions_repo}."
    attributes = project.revision.read(".gitattributes")
    if attributes is not None and DRIVER.encode() not in attributes:
        yield f"Add this line to your .gitattributes: {attributes_line(project)}"
