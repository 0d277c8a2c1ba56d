"""What `init` writes: this project's own example pipeline, which its tests run."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from infx_actions.checks.changelog.driver import attributes_line
from infx_actions.commands.init import copied
from infx_actions.commands.init.actions_repo import ActionsRepo, repo_named_in, repointed
from infx_actions.core.profiles import read_profile
from infx_actions.core.project import Project
from infx_actions.core.resources import resource
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.jobs.dispatch.secrets import passing_secrets
from infx_actions.jobs.running.settings import secret_names
from infx_actions.planning.configs.fleet import master_files

SCHEMA_FOLDER = ".github/infx-schemas"
_NOT_NEEDED = "an example, and there are configs already"
_FIRST_SETTINGS = f"""\
# yaml-language-server: $schema={SCHEMA_FOLDER}/settings.schema.json

# A job that has passed in a pull request runs again only if its inputs change.
carry-over:
  enabled: true
"""
_SCHEMA_LINE = re.compile(rb"(?m)^(# yaml-language-server: \$schema=)(?:\.\./)*schemas/")


class Starter(NamedTuple):
    path: str
    content: bytes
    executable: bool = False
    # Why it is not written; empty if it is.
    skipped: str = ""


def starter_files(
    project: Project, main_branch: str, repo: ActionsRepo | None, launcher: str | None
) -> list[Starter]:
    # The example's entry is this project's history, not the new repository's.
    empty_log = resource("perf-changelog.yaml").read_bytes().partition(b"\n\n")[0] + b"\n"
    workflows, checklist = _workflows(repo), copied.CHECKLIST
    if _is_plain(project):
        workflows = [_in_plain_words(file) for file in workflows]
        checklist = copied.PLAIN_CHECKLIST
    files = [
        *(_with_secrets(_on_branch(file, main_branch), project) for file in workflows),
        *_copies(copied.REMINDER, copied.REMINDER),
        *_copies(checklist, project.path(copied.CHECKLIST)),
        Starter(".gitattributes", f"{attributes_line(project)}\n".encode()),
        Starter(project.path(project.layout.changelog), empty_log),
        *_schemas(),
        *(_real_launcher(project, launcher) if launcher else _examples(project)),
    ]
    return [file._replace(content=_with_copied_schema(file)) for file in files]


def taken_over_settings(project: Project) -> str:
    """Settings that keep what the old workflows did, and that no profile may assume."""
    name = project.settings.profile
    texts = read_profile(name).taken_over if name else {}
    return "".join(f"\n{text}" for path, text in texts.items() if project.revision.exists(path))


def with_first_settings(files: list[Starter], taken_over: str) -> list[Starter]:
    """A repository with configs of its own gets these in place of an example's settings."""
    own = Starter(SETTINGS_FILE, (_FIRST_SETTINGS + taken_over).encode())
    return [own if file.path == SETTINGS_FILE and file.skipped else file for file in files]


def _is_plain(project: Project) -> bool:
    """Whether the profile is `plain`, or will be once the example's settings are written."""
    is_new = not (project.revision.exists(SETTINGS_FILE) or _has_configs(project))
    return is_new or project.settings.profile == "plain"


def _in_plain_words(workflow: Starter) -> Starter:
    """InferenceX's name for the job that comments speaks of its dashboard."""
    return workflow._replace(
        content=workflow.content.replace(b"unofficial-run-visualizer", b"on-run")
    )


def _workflows(repo: ActionsRepo | None) -> list[Starter]:
    paths = [f"{copied.WORKFLOW_FOLDER}/{name}" for name in copied.WORKFLOWS]
    contents = {path: resource(path).read_bytes() for path in paths}
    # The owner of a copy of this project may have pointed its workflows at that copy.
    named = repo_named_in(contents.values())
    return [Starter(path, repointed(text, named, repo)) for path, text in contents.items()]


def _schemas() -> Iterator[Starter]:
    for name in copied.SCHEMAS:
        yield from _copies(f"schemas/{name}", f"{SCHEMA_FOLDER}/{name}")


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


def _with_copied_schema(file: Starter) -> bytes:
    folder = "../" * file.path.count("/") + SCHEMA_FOLDER
    return _SCHEMA_LINE.sub(rb"\1" + folder.encode() + b"/", file.content)


def _with_secrets(file: Starter, project: Project) -> Starter:
    workflow = passing_secrets(file.content.decode(), secret_names(project.settings))
    return file._replace(content=workflow.encode())


def _on_branch(file: Starter, branch: str) -> Starter:
    name = branch if re.fullmatch(r"[A-Za-z][\w./-]*", branch) else json.dumps(branch)
    return file._replace(
        content=file.content.replace(b"branches: [main]", f"branches: [{name}]".encode())
    )
