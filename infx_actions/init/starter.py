"""What `init` writes: this project's own example pipeline, which its tests run."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from infx_actions.changelog.driver import attributes_line
from infx_actions.core.project import Project
from infx_actions.core.resources import resource
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.matrix.configs.fleet import master_files

SCHEMA_FOLDER = ".github/infx-schemas"
# pyproject.toml ships each of these in the wheel.
PIPELINE = (".github/workflows", ".github/contributor-reminder.md", "docs/PR_REVIEW_CHECKLIST.md")
EXAMPLES = (
    SETTINGS_FILE,
    "configs",
    "runners",
    "utils/evals/thresholds.yaml",
    "MODELS.md",
    "golden_al_distribution",
)
# The formats that people write by hand.
_EDITED = "changelog ci-priority golden-curve master runners settings thresholds"
_SCHEMA_LINE = re.compile(rb"(?m)^(# yaml-language-server: \$schema=(?:\.\./)*)schemas/")


class Starter(NamedTuple):
    path: str
    content: bytes
    executable: bool = False
    # Why it is not written; empty if it is.
    skipped: str = ""


def starter_files(project: Project, main_branch: str) -> list[Starter]:
    schemas = [f"schemas/{name}.schema.json" for name in _EDITED.split()] + ["schemas/settings"]
    # The example's entry is this project's history, not the new repository's.
    empty_log = resource("perf-changelog.yaml").read_bytes().partition(b"\n\n")[0] + b"\n"
    files = [
        *(_on_branch(file, main_branch) for file in _shipped(*PIPELINE)),
        Starter(".gitattributes", f"{attributes_line(project)}\n".encode()),
        Starter(project.path(project.layout.changelog), empty_log),
        *(
            f._replace(path=SCHEMA_FOLDER + f.path.removeprefix("schemas"))
            for f in _shipped(*schemas)
        ),
    ]
    # The example settings run a launcher that makes its numbers up, which no real fleet may get.
    has_configs = any(master_files(project, pattern) for pattern in project.layout.configs)
    reason = "an example, and there are configs already" if has_configs else ""
    files += (file._replace(skipped=reason) for file in _shipped(*EXAMPLES))
    return [
        file._replace(
            content=_SCHEMA_LINE.sub(rb"\1" + SCHEMA_FOLDER.encode() + b"/", file.content),
            skipped="it exists" if project.revision.exists(file.path) else file.skipped,
        )
        for file in files
    ]


def _shipped(*paths: str) -> Iterator[Starter]:
    for path in paths:
        top = resource(path)
        for file in sorted(top.rglob("*")) if top.is_dir() else [top]:
            if file.is_file() and "__pycache__" not in file.parts:
                content = file.read_bytes()
                name = posixpath.normpath(f"{path}/{file.relative_to(top).as_posix()}")
                yield Starter(name, content, content.startswith(b"#!"))


def _on_branch(file: Starter, branch: str) -> Starter:
    name = branch if re.fullmatch(r"[A-Za-z][\w./-]*", branch) else json.dumps(branch)
    return file._replace(
        content=file.content.replace(b"branches: [main]", f"branches: [{name}]".encode())
    )
