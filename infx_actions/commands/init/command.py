"""`infx init`."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from infx_actions.checks.changelog.driver import DRIVER, attributes_line
from infx_actions.commands.console.options import Command, dry_run_option, format_option
from infx_actions.commands.console.output import emit, say
from infx_actions.commands.init.actions_repo import parse_actions_repo
from infx_actions.commands.init.copied import LAUNCHERS, WORKFLOW_FOLDER
from infx_actions.commands.init.old_workflows import REPLACED_FOLDER
from infx_actions.commands.init.settings import InitSettings
from infx_actions.commands.init.setup import Setup, plan_setup, plan_upgrade
from infx_actions.commands.init.starter import SCHEMA_FOLDER, Choices
from infx_actions.core.errors import UsageError
from infx_actions.core.files import write_bytes
from infx_actions.core.git import Git
from infx_actions.core.project import Project, find_root, open_project
from infx_actions.core.revisions import WorkingTree
from infx_actions.jobs.serving.aiperf import INSTALL_COMMAND

_UNPUBLISHED = """
The workflows call `infx/infx_actions@v1`, which is not on github.com. Push a copy of infx_actions
to your organisation, and point the workflows at it:
  {program} init --actions-repo OWNER/REPO@REF"""
_NEXT = """
Next:
  {git_init}git add -A && git commit -m "Add the benchmark pipeline"
  {program} matrix                     # the sweep
  {program} doctor                     # what is still missing{driver}"""
_DRIVER = "\n  {program} changelog install-driver   # no more conflicts in the changelog"
_LOST = """
These edits could not be kept, since the jobs are now those of the called workflows:
{edits}
Each edited file is in {folder}/, where GitHub does not run it. A job's variables and commands
belong under `dispatch` in infx.yaml, and a job of your own beside `sweep` in run-sweep.yml."""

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
    help="The copy of infx_actions on GitHub that the workflows call, also those that "
    "an earlier `init` wrote. REF defaults to main. Default: where this was installed from.",
)
@click.option(
    "--launcher",
    type=click.Choice(list(LAUNCHERS)),
    help="Write a config for the built-in launcher: a server in a container, or any running "
    "OpenAI-compatible endpoint. Default: an example with made-up numbers.",
)
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Also write what a team can do without: a changelog, sign-off, a reminder, and schemas "
    "for editors. Other profiles than `plain` always get these.",
)
@click.option(
    "--upgrade",
    is_flag=True,
    help="Point the workflows at this release, or at --actions-repo. Copies of the whole pipeline "
    "become calls of it, and each edit that cannot be kept is named.",
)
@dry_run_option
@format_option
def command(
    folder: Path | None,
    actions_repo: str | None,
    launcher: str | None,
    everything: bool,
    upgrade: bool,
    dry_run: bool,
    output_format: str,
) -> None:
    """Put a working pipeline into a repository, losing no file.

    FOLDER is the repository's root. Default: the repository around the current folder.
    """
    if upgrade and (launcher or everything):
        raise UsageError("--upgrade adds no file. Run it first, and then `init` without it.")
    chosen = parse_actions_repo(actions_repo) if actions_repo else None
    root = folder or find_root()
    project = open_project(WorkingTree(root))
    main_branch = project.layout.main_branch or _main_branch(root)
    choices = Choices(main_branch, chosen, launcher, everything)
    setup = plan_upgrade(project, choices) if upgrade else plan_setup(root, project, choices)
    if not dry_run:
        _carry_out(root, setup)
    data = {
        "written": [file.path for file in setup.written],
        "skipped": {file.path: file.skipped for file in setup.files if file.skipped},
        "replaced": setup.old_workflows.moves,
        "repointed": list(setup.repointed),
        "removed": list(setup.removed),
        "not-kept": [edit._asdict() for edit in setup.lost_edits],
        "profile": project.settings.profile or None,
        "actions-repo": str(setup.actions_repo) if setup.actions_repo else None,
    }
    emit(output_format, data, lambda: _listing(setup, dry_run))
    for note in _upgrade_notes(setup) if upgrade else _notes(project, setup):
        say(note)
    program = project.settings.section("init", InitSettings).command
    if not setup.actions_repo:
        say(_UNPUBLISHED.format(program=program))
    if setup.written and not (dry_run or upgrade):
        git_init = "" if (root / ".git").exists() else "git init && "
        has_changelog = (root / project.path(project.layout.changelog)).exists()
        driver = _DRIVER.format(program=program) if has_changelog else ""
        say(_NEXT.format(program=program, git_init=git_init, driver=driver))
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
    """Move, write and remove the files, in an order that a second `init` can finish."""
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
    for path in setup.removed:
        (root / path).unlink()


def _listing(setup: Setup, dry_run: bool) -> str:
    moved, wrote, repointed = (
        ("would move", "would write", "would repoint")
        if dry_run
        else ("moved", "wrote", "repointed")
    )
    lines = [f"{moved} {path} to {target}" for path, target in setup.old_workflows.moves.items()]
    lines += [f"{repointed} {path}" for path in setup.repointed]
    lines += [f"{'would remove' if dry_run else 'removed'} {path}" for path in setup.removed]
    for file in setup.files:
        path = f"{SCHEMA_FOLDER}/" if file.path.startswith(SCHEMA_FOLDER) else file.path
        if path in setup.repointed:
            continue
        if file.skipped:
            lines.append(f"skipped {path}: {file.skipped}")
        else:
            lines.append(f"{wrote} {path}")
    return "\n".join(dict.fromkeys(lines)) or "Nothing to change."


def _upgrade_notes(setup: Setup) -> Iterator[str]:
    if setup.lost_edits:
        edits = (
            f"  {WORKFLOW_FOLDER}/{name}{f':{line}' if line else ''}: {what}"
            for name, line, what in setup.lost_edits
        )
        yield _LOST.format(edits="\n".join(edits), folder=REPLACED_FOLDER)
    for path, names in setup.old_workflows.mentions.items():
        yield f"Mend {path}: it calls {', '.join(names)}, which is now in {setup.actions_repo}."
    yield f"The workflows call {setup.actions_repo}. Its CHANGELOG.md has any other upgrade steps."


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
        yield f"The workflows call {setup.actions_repo}."
    status = f"{WORKFLOW_FOLDER}/sweep-status.yml"
    written = {file.path for file in setup.written}
    is_kept = status not in written and b"sign-off:" not in (project.revision.read(status) or b"")
    if is_kept and f"{WORKFLOW_FOLDER}/signoff.yml" in written:
        yield f"Add `sign-off: true` and `remind: true` under `with` in your {status}."
    attributes = project.revision.read(".gitattributes")
    has_changelog = any(file.path == ".gitattributes" for file in setup.files)
    if has_changelog and attributes is not None and DRIVER.encode() not in attributes:
        yield f"Add this line to your .gitattributes: {attributes_line(project)}"
