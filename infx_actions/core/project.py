"""Where a benchmark project stands in a repository, at one revision."""

import os
import posixpath
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from infx_actions.core.document import Document, dig
from infx_actions.core.errors import InputError
from infx_actions.core.profiles import profile_names, read_profile
from infx_actions.core.revisions import Revision, WorkingTree
from infx_actions.core.settings import SETTINGS_FILE, Settings, read_settings
from infx_actions.core.yaml_loader import load_yaml


class Layout(NamedTuple):
    """The `project` section of the settings."""

    folders: list[str]
    configs: list[str]
    runners: str
    changelog: str
    single_node_recipes: str
    multi_node_recipes: str
    shared_recipe_blocks: str
    main_branch: str


class Project(NamedTuple):
    revision: Revision
    settings: Settings
    layout: Layout
    # Relative to the repository's root; empty when the project is the whole repository.
    folder: str

    def path(self, relative: str) -> str:
        """A path of the project as a path of the repository."""
        return posixpath.normpath(posixpath.join(self.folder, relative))

    def read(self, relative: str) -> bytes | None:
        return self.revision.read(self.path(relative))

    def load(self, relative: str) -> Document:
        data = self.read(relative)
        if data is None:
            raise self.missing(self.path(relative))
        return load_yaml(data, self.path(relative))

    def missing(self, path: str) -> InputError:
        message = (
            f"There is no such file in {self.revision.name}. Add it (`infx init` writes an "
            f"example), or give its real path in {SETTINGS_FILE}."
        )
        if not self.revision.exists(SETTINGS_FILE):
            places = (f"{folder}/{SETTINGS_FILE}" for folder in self.revision.top_folders())
            if stray := next(filter(self.revision.exists, places), None):
                message += (
                    f" `{stray}` is not read: move it to the repository's root, and name its "
                    "folder in `project.folders`."
                )
        return InputError.at("missing-file", path, 1, message)


def open_project(revision: Revision, settings: Settings | None = None) -> Project:
    """The project at a revision, by its own settings unless others are given."""
    reads_settings = settings is None
    settings = _with_own_values(settings, revision) if settings else read_settings(revision)
    layout = settings.section("project", Layout)
    holding = (f for f in layout.folders if revision.exists(posixpath.join(f, layout.runners)))
    folder = next(holding, "").rstrip("/")
    stray = posixpath.join(folder, SETTINGS_FILE)
    if reads_settings and stray != SETTINGS_FILE and revision.exists(stray):
        message = f"Settings are read only at the repository's root. Move these to {SETTINGS_FILE}."
        raise InputError.at("schema", stray, 1, message)
    if "profile" not in settings.written:
        settings = replace(settings, profile=_recognise_profile(revision, folder))
    return Project(revision, settings, layout, folder)


def _with_own_values(settings: Settings, revision: Revision) -> Settings:
    """Given settings, with the revision's `matrix.extra-values`.

    Those are words of its configs and loosen no check, so a change may add one and use it.
    """
    try:
        own = dig(read_settings(revision).written, "matrix", "extra-values")
    except InputError:
        own = None
    if not own:
        return settings
    matrix = {**(settings.written.get("matrix") or {}), "extra-values": own}
    return replace(settings, written={**settings.written, "matrix": matrix})


def _recognise_profile(revision: Revision, folder: str) -> str:
    for profile in map(read_profile, profile_names()):
        if any(revision.exists(posixpath.join(folder, path)) for path in profile.recognised_by):
            return profile.name
    return ""


def find_root(start: Path | None = None) -> Path:
    """The repository around `start`; outside git, the nearest folder that looks like a project."""
    start = (start or Path(os.environ.get("INFERENCEX_REPOSITORY_ROOT", ""))).resolve()
    around = [start, *start.parents]
    top = next((folder for folder in around if os.path.exists(folder / ".git")), None)
    if top:
        return top
    marks = (SETTINGS_FILE, "configs/runners.yaml")
    return next((f for mark in marks for f in around if os.path.exists(f / mark)), start)


def local_project(start: Path | None = None) -> Project:
    """The project in the working tree around `start`."""
    return open_project(WorkingTree(find_root(start)))
