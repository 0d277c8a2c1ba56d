"""What `init` writes: the workflows that call ours, settings, and a config or an example."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from infx_actions.checks.changelog.driver import attributes_line
from infx_actions.commands.init import copied
from infx_actions.commands.init.actions_repo import ActionsRepo, for_another_repository
from infx_actions.commands.init.adapting import merge_caller, with_own_jobs, without_others_triggers
from infx_actions.core.profiles import read_profile
from infx_actions.core.project import Project
from infx_actions.core.resources import resource
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.jobs.dispatch.secrets import passing_secrets
from infx_actions.jobs.running.settings import secret_names
from infx_actions.planning.configs.fleet import master_files
from infx_actions.planning.gate.concurrency import with_labels
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.pulls.reuse.settings import reuse_settings

SCHEMA_FOLDER = ".github/infx-schemas"
EXAMPLE_LAUNCHER = "runners/launch_example.sh"
_FOR_A_DASHBOARD = "ingest-report.yml"
_NOT_NEEDED = "an example, and there are configs already"
_FIRST_SETTINGS = """\
# yaml-language-server: $schema=schemas/settings.schema.json

# A job that has passed in a pull request runs again only if its inputs change.
carry-over:
  enabled: true
"""
_SCHEMA_LINE = re.compile(rb"(?m)^(# yaml-language-server: \$schema=)(?:\.\./)*schemas/(.*\n+)")


class Starter(NamedTuple):
    path: str
    content: bytes
    executable: bool = False
    # Why it is not written; empty if it is.
    skipped: str = ""


class Choices(NamedTuple):
    main_branch: str
    repo: ActionsRepo | None
    launcher: str | None = None
    # Under `plain`, whether to write the optional files too.
    everything: bool = False


def starter_files(project: Project, choices: Choices) -> list[Starter]:
    is_plain = _is_plain(project)
    choices = choices._replace(everything=choices.everything or not is_plain)
    has_own_configs = _has_configs(project) and not project.revision.exists(EXAMPLE_LAUNCHER)
    is_example = not (choices.launcher or has_own_configs)
    # Nobody starts a sweep of made-up numbers by hand, or from a fork.
    count = len(copied.WORKFLOWS) if choices.everything else 2 if is_example else 3
    names = [name for name in copied.WORKFLOWS[:count] if not is_plain or name != _FOR_A_DASHBOARD]
    workflows = [caller(project, choices, name) for name in names]
    files = [_nightly(file) for file in workflows] if is_plain and not is_example else workflows
    files += merge_callers(project, choices)
    if choices.everything or is_example:
        # The example's entry is this project's history, not the new repository's.
        empty_log = resource("perf-changelog.yaml").read_bytes().partition(b"\n\n")[0] + b"\n"
        files.append(Starter(project.path(project.layout.changelog), empty_log))
        files.append(Starter(".gitattributes", f"{attributes_line(project)}\n".encode()))
    if choices.everything:
        checklist = copied.PLAIN_CHECKLIST if is_plain else copied.CHECKLIST
        files += _copies(copied.REMINDER, copied.REMINDER)
        files += _copies(checklist, project.path(copied.CHECKLIST))
        files += schema_files()
    files += _real_launcher(project, choices.launcher) if choices.launcher else _examples(project)
    return [
        _with_schema_line(file, choices.everything)
        for file in files
        if choices.everything or file.path != copied.PRIORITIES
    ]


def caller(project: Project, choices: Choices, name: str) -> Starter:
    """One of the workflows that hold the triggers, with this repository's branch and settings."""
    text = without_others_triggers(_caller_text(project, choices, name), project)
    return Starter(f"{copied.WORKFLOW_FOLDER}/{name}", text.encode())


def merge_callers(project: Project, choices: Choices) -> list[Starter]:
    """The workflow that a merge starts, if the settings give it one of its own."""
    if not (name := reuse_settings(project.settings).merge_workflow):
        return []
    text = merge_caller(_caller_text(project, choices, copied.SWEEP))
    return [Starter(f"{copied.WORKFLOW_FOLDER}/{name}", text.encode())]


def _caller_text(project: Project, choices: Choices, name: str) -> str:
    path = f"{copied.WORKFLOW_FOLDER}/{name}"
    text = for_another_repository(resource(path).read_bytes(), choices.repo).decode()
    text = passing_secrets(text, secret_names(project.settings))
    text = with_labels(text, sweep_labels(project.settings))
    branch = choices.main_branch
    branch = branch if re.fullmatch(r"[A-Za-z][\w./-]*", branch) else json.dumps(branch)
    text = text.replace("branches: [main]", f"branches: [{branch}]")
    text = text.replace("main-branch: main", f"main-branch: {branch}")
    needs = {"sign-off": f"{copied.WORKFLOW_FOLDER}/signoff.yml", "remind": copied.REMINDER}
    for switch, needed in needs.items():
        if not (choices.everything or project.revision.exists(needed)):
            text = text.replace(f"      {switch}: true\n", "")
    return with_own_jobs(text, project, choices.repo)


def schema_files() -> Iterator[Starter]:
    for name in copied.SCHEMAS:
        yield from _copies(f"schemas/{name}", f"{SCHEMA_FOLDER}/{name}")


def taken_over_settings(project: Project) -> str:
    """Settings that keep what the old workflows did, and that no profile may assume."""
    name = project.settings.profile
    texts = read_profile(name).taken_over if name else {}
    return "".join(f"\n{text}" for path, text in texts.items() if project.revision.exists(path))


def with_first_settings(files: list[Starter], taken_over: str) -> list[Starter]:
    """A repository with configs of its own gets these in place of an example's settings."""
    own = Starter(SETTINGS_FILE, (_FIRST_SETTINGS + taken_over).encode())
    own = _with_schema_line(own, has_schemas=True)
    return [own if file.path == SETTINGS_FILE and file.skipped else file for file in files]


def _is_plain(project: Project) -> bool:
    """Whether the profile is `plain`, or will be once the example's settings are written."""
    is_new = not (project.revision.exists(SETTINGS_FILE) or _has_configs(project))
    return is_new or project.settings.profile == "plain"


def _nightly(workflow: Starter) -> Starter:
    return workflow._replace(content=workflow.content.replace(b"# schedule:", b"schedule:"))


def _examples(project: Project) -> list[Starter]:
    files = [
        *_copies(copied.EXAMPLE_CONFIGS, copied.EXAMPLE_CONFIGS),
        *_copies(copied.STARTER_FOLDER, "."),
    ]
    # The example settings run a launcher that makes its numbers up, which no real fleet may get.
    if _has_configs(project):
        return [file._replace(skipped=_NOT_NEEDED) for file in files]
    return files


def _real_launcher(project: Project, name: str) -> list[Starter]:
    folders = (f"{copied.LAUNCHER_FOLDER}/{folder}" for folder in copied.LAUNCHERS[name])
    files = [file for folder in folders for file in _copies(folder, ".")]
    if _has_configs(project):
        return [file._replace(skipped=_NOT_NEEDED) for file in files]
    return files


def _has_configs(project: Project) -> bool:
    return any(master_files(project, pattern) for pattern in project.layout.configs)


def _copies(source: str, target: str) -> Iterator[Starter]:
    """A shipped file, or each file of a shipped folder, under its path in the new repository."""
    top = resource(source)
    for file in sorted(top.rglob("*")) if top.is_dir() else [top]:
        if not file.is_dir() and "__pycache__" not in file.parts:
            content = file.read_bytes()
            path = posixpath.normpath(f"{target}/{file.relative_to(top).as_posix()}")
            yield Starter(path, content, executable=content.startswith(b"#!"))


def _with_schema_line(file: Starter, has_schemas: bool) -> Starter:
    """The line that leads an editor to the copied schemas, or none if there are none."""
    folder = "../" * file.path.count("/") + SCHEMA_FOLDER
    line = rb"\1" + folder.encode() + rb"/\2" if has_schemas else b""
    return file._replace(content=_SCHEMA_LINE.sub(line, file.content))
