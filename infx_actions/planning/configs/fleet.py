"""All configs of a project at one revision. Each is checked only when it is asked for."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import translate
from functools import partial

from infx_actions.core.document import Document
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.core.text import did_you_mean
from infx_actions.core.yaml_loader import parse_yaml
from infx_actions.planning.configs.formats import CLASSIC, STAGE_A, format_of, names_recipes
from infx_actions.planning.configs.items import ConfigContext
from infx_actions.planning.configs.model import Config
from infx_actions.planning.configs.own_fields import require_new_names
from infx_actions.planning.configs.reader import read_config
from infx_actions.planning.configs.runners import NO_RUNNERS, parse_runners
from infx_actions.planning.configs.spelling import parse_master
from infx_actions.planning.recipes.tree import RecipeTree
from infx_actions.planning.settings import MatrixSettings


class Fleet:
    """A project's configs and runners at one revision.

    `files` and `runners_file` are paths in the repository, in place of the settings' own.

    `known` is another revision's fleet, which spares parsing the files that are the same.
    """

    def __init__(
        self,
        project: Project,
        files: Sequence[str] = (),
        runners_file: str = "",
        known: "Fleet | None" = None,
    ) -> None:
        self.project = project
        self.settings = project.settings.section("matrix", MatrixSettings)
        require_new_names(project.settings, self.settings.extra_fields)
        # Faults that make a whole file unusable.
        self.file_faults: list[Finding] = []
        self._parsed: dict[str, Document] = {}
        if known and known.settings.extra_fields == self.settings.extra_fields:
            self._parsed |= known._parsed
        self._configs: dict[str, Config] = {}
        # Each suggestion compares a name with every key, so a flood of faults gets only a few.
        self._suggestions_left = 25
        self.documents = [d for path in files or self._default_files() if (d := self._master(path))]
        self.runners = NO_RUNNERS
        try:
            path = runners_file or project.path(project.layout.runners)
            self.runners = parse_runners(self._load(path))
        except InputError as error:
            self.file_faults += error.findings
        if self.settings.format == "auto":
            self.has_recipes = self.runners.has_clusters or names_recipes(self.documents)
        else:
            self.has_recipes = self.settings.format == "recipe"
        self.oldest_format = STAGE_A if self.has_recipes else CLASSIC
        self.recipes = RecipeTree(project, self._recipe_root(files), self.settings)
        self.sources: dict[str, list[Document]] = {}
        for document in self.documents:
            for key in document.data:
                self.sources.setdefault(key, []).append(document)

    @property
    def keys(self) -> list[str]:
        return list(self.sources)

    def require_readable(self) -> "Fleet":
        if self.file_faults:
            raise InputError(self.file_faults)
        return self

    def config(self, key: str) -> Config:
        if key not in self._configs:
            first, *others = self.sources[key]
            format = format_of(first.data[key], self.oldest_format)
            context = ConfigContext(self.runners, self.recipes, self.settings)
            config = read_config(key, first, format, context)
            if others:
                message = (
                    f"`{key}` is also defined at {first.file}:{first.line([key])}. Rename one."
                )
                repeats = (other.finding("duplicate-key", [key], message) for other in others)
                config = config._replace(items=(), faults=(*config.faults, *repeats))
            self._configs[key] = config
        return self._configs[key]

    def sound_configs(self, keys: Iterable[str]) -> list[Config]:
        """The configs, or an `InputError` with the faults of them all."""
        configs = [self.config(key) for key in keys]
        if faults := [fault for config in configs for fault in config.faults]:
            raise InputError(faults)
        return configs

    def matching(self, pattern: str, wildcards: str = "*") -> list[str]:
        """The keys that a key or pattern names, in file order."""
        if not any(mark in pattern for mark in wildcards):
            return [pattern] if pattern in self.sources else []
        escaped = "".join(f"[{c}]" if c in "[?" and c not in wildcards else c for c in pattern)
        return list(filter(re.compile(translate(escaped)).match, self.sources))

    def no_match(self, pattern: str) -> str:
        self._suggestions_left -= 1
        nearest = self._suggestions_left >= 0 and did_you_mean(pattern, self.sources)
        remedy = nearest or "`infx matrix` lists the keys."
        return f"`{pattern}` matches no config. {remedy}"

    def _default_files(self) -> list[str]:
        project, files = self.project, []
        for pattern in project.layout.configs:
            if not (found := master_files(project, pattern)):
                self.file_faults += project.missing(project.path(pattern)).findings
            files += found
        return list(dict.fromkeys(files))

    def _load(self, path: str, parse: Callable[[str, str], Document] = parse_yaml) -> Document:
        data = self.project.revision.read(path)
        if data is None:
            raise self.project.missing(path)
        text = decode(data, path)
        if path not in self._parsed or self._parsed[path].text != text:
            self._parsed[path] = parse(text, path)
        return self._parsed[path]

    def _master(self, path: str) -> Document | None:
        parse = partial(parse_master, extra_fields=self.settings.extra_fields)
        try:
            document = self._load(path, parse)
        except InputError as error:
            self.file_faults += error.findings
            return None
        if isinstance(document.data, dict):
            return document
        if not document.text.strip():
            message = "The file is empty. Restore its configs, or delete it."
            self.file_faults.append(document.finding("schema", (), message))
        elif document.data is not None:
            message = "A master file maps config keys to configs. Start each with `its-key:`."
            self.file_faults.append(document.finding("schema", (), message))
        return None

    def _recipe_root(self, files: Sequence[str]) -> str:
        """Recipes stand beside the `configs` folder that the given files are in."""
        roots = {posixpath.dirname(posixpath.dirname(path)): path for path in files}
        if len(roots) > 1 and self.has_recipes:
            message = "These config files belong to different projects. Give files of one folder."
            self.file_faults += [Finding("schema", "error", f, 1, message) for f in roots.values()]
        return next(iter(roots), self.project.folder)


def master_files(project: Project, pattern: str) -> list[str]:
    """The repository's paths that one pattern of `project.configs` matches."""
    return project.revision.matching(project.path(pattern))
