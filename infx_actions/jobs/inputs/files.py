"""The files that a job reads: those declared, those that they name, or else all of them."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import NamedTuple

from infx_actions.core.patterns import Patterns
from infx_actions.core.project import Project
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.jobs.inputs.builds import built_folders
from infx_actions.jobs.inputs.mentions import Mentions, mentions, without_comments
from infx_actions.jobs.inputs.patterns import for_any_job
from infx_actions.jobs.inputs.recipes import RecipePlaces
from infx_actions.jobs.inputs.sources import Sources
from infx_actions.jobs.inputs.tree import FileTree
from infx_actions.jobs.running.settings import (
    declared_inputs,
    declared_scripts,
    written_inputs,
)
from infx_actions.planning.configs.fleet import master_files

# Files in which a path is more likely prose or data than something that gets run.
_NOT_FOLLOWED = (".md", ".jsonl", ".csv", ".lock", ".patch")
# These may be settings that name a file, or data. Only a small one is taken for settings.
_FOLLOWED_IF_SMALL = (".json", ".txt", ".toml", ".jinja")
_SMALL_CHARACTERS = 16 * 1024
# The workflows whose steps and variables reach every job, and those that only our pipeline has.
_JOB_WORKFLOWS = tuple(
    f".github/workflows/{name}.yml" for name in ("run-shard", "run-sweep", "sweep")
)
_OUR_WORKFLOWS = (".github/workflows/run-shard.yml", ".github/workflows/sweep-status.yml")


class InputFiles(NamedTuple):
    paths: tuple[str, ...]
    # Recipes that the repository lacks, and links that lead out of it.
    outside: tuple[str, ...]
    # Why every file counts; empty if the job's inputs are known.
    unknown: str


class FileFinder:
    """Finds the files that jobs read.

    Reads each file of the tree at most once, however many jobs it is asked about.
    """

    def __init__(self, project: Project, tree: FileTree) -> None:
        self._project, self._tree = project, tree
        self._recipes = RecipePlaces(project)
        layout = project.layout
        # What these say of a job is in its row and its settings. They count only if it opens them.
        self._planning = {SETTINGS_FILE, project.path(layout.changelog)}
        self._planning.update(*(master_files(project, pattern) for pattern in layout.configs))
        groups = map(for_any_job, declared_inputs(project.settings))
        self._declared = [Patterns(project, group) for group in groups]
        self._scripts = Patterns(project, for_any_job(declared_scripts(project.settings)))
        self._matches = cache(self._find_matches)
        self._measured = cache(self._find_measured)
        self._named_in = cache(self._find_named_in)
        self._built_by = cache(self._find_built_by)
        self._named_by_text = cache(self._find_named_by_text)
        self._is_for_some_jobs = cache(self._find_is_for_some_jobs)
        self._is_declared = cache(self._find_is_declared)
        self._may_count = cache(self._find_may_count)

    @cached_property
    def _misspelt_input(self) -> str:
        """A doubt, if a pattern fits nothing: the files it was meant for would go unwatched."""
        return self._misspelt(tuple(written_inputs(self._project.settings)), "`dispatch.inputs`")

    def _misspelt(self, group: tuple[str, ...], place: str) -> str:
        for written in group:
            patterns = Patterns(self._project, for_any_job([written]))
            reached = map(self._tree.follow, patterns.exact_paths)
            is_there = any(each.path is not None or each.links for each in reached)
            if not (is_there or any(map(patterns.reach, self._tree.entries))):
                return f"`{written}` in {place} matches no file"
        return ""

    def files(self, sources: Sources) -> InputFiles:
        included = tuple(each for each in sources.config_inputs if not each.startswith("!"))
        doubt = sources.doubt or self._misspelt_input or self._misspelt(included, "its `inputs`")
        recipes = {name: self._recipe_files(name) for name in sources.recipes}
        outside = [name for name, paths in recipes.items() if not paths]
        own = [*sources.scripts, *(path for paths in recipes.values() for path in paths)]
        own += self._named_by_text(sources.values)
        own += (path for place in sources.places for path in self._all_at(place))
        shared = [*self._named_by_text(sources.commands)]
        shared += [path for path in self._tree.submodules if not self._is_for_some_jobs(path)]
        for group in sources.groups:
            shared += self._matches(group, sources.not_inputs)
        if doubt:
            own += self._named_by_text(sources.commands)
        found = self._with_what_they_name(own, shared, sources.not_inputs)
        built = self._built_by("", f"{sources.commands}\n{sources.values}")
        for folder in built.union(*map(self._built_by, found - self._planning)):
            found.update(
                p for p in self._tree.folders[folder] if self._may_count(p, sources.not_inputs)
            )
        found |= self._measured(sources.config_inputs)
        if doubt:
            found.update(self._could_be_read(sources.not_inputs))
        if any(path in self._tree.entries for path in _OUR_WORKFLOWS):
            found.update(path for path in _JOB_WORKFLOWS if path in self._tree.entries)
        links = filter(self._tree.is_link, sorted(found))
        outside += [link for link in links if self._tree.follow(link).leaves_repository]
        return InputFiles(tuple(sorted(found)), tuple(outside), doubt)

    def _with_what_they_name(
        self, own: list[str], shared: list[str], not_inputs: tuple[str, ...]
    ) -> set[str]:
        """A shared file names what any job needs, so there the declarations say what is ours."""
        waiting = [(path, True) for path in own] + [(path, False) for path in shared]
        seen, found = set(), set[str]()
        while waiting:
            path, is_own = waiting.pop()
            if (path, is_own) in seen:
                continue
            seen.add((path, is_own))
            destination = self._tree.follow(path)
            found.update(destination.links)
            if destination.path is None:
                continue
            if destination.path not in self._tree.entries:
                waiting += [
                    (file, is_own) for file in self._in_named_folder(destination.path, not_inputs)
                ]
                continue
            found.add(destination.path)
            exact, loose = self._named_in(destination.path)
            if is_own:
                waiting += [(named, not self._is_declared(named)) for named in exact | loose]
            else:
                waiting += [(p, False) for p in exact if not self._has_known_readers(p)]
                waiting += [(p, False) for p in loose if not self._is_for_some_jobs(p)]
        return found

    def _in_named_folder(self, folder: str, not_inputs: tuple[str, ...]) -> list[str]:
        """A script that names `tests/perf` reads it, whatever `not-inputs` says of `tests/*`."""
        left_out = () if _is_listed(f"{folder}/", not_inputs) else not_inputs
        return [
            file for file in self._tree.folders.get(folder, ()) if not _is_listed(file, left_out)
        ]

    def _all_at(self, place: str) -> list[str]:
        """The file that a value names, or every file of the folder."""
        path = self._project.path(place)
        destination = self._tree.follow(path)
        if destination.path is None:
            return [*destination.links]
        return [*destination.links, *self._tree.folders.get(destination.path, [destination.path])]

    def _could_be_read(self, not_inputs: tuple[str, ...]) -> Iterator[str]:
        """Every file but those of which the settings say who reads them."""
        for path in self._tree.entries:
            if self._may_count(path, not_inputs) and not self._is_declared(path):
                yield path

    def _recipe_files(self, name: str) -> list[str]:
        places = [p for p in self._recipes.of(name) if self._tree.follow(p).path is not None]
        # A launcher looks for a bare name in a folder of its own.
        return places or [*self._tree.by_name.get(name, ())]

    def _find_matches(self, group: tuple[str, ...], not_inputs: tuple[str, ...]) -> list[str]:
        patterns = Patterns(self._project, group)
        matches = filter(patterns.match, self._tree.entries)
        counted = [p for p in matches if self._may_count(p, not_inputs)]
        # A folder's files are among the matches, less those that the group excludes.
        exact = [path for path in patterns.exact_paths if path not in self._tree.folders]
        return [*exact, *(path for path in counted if not self._recipes.is_recipe(path))]

    def _find_measured(self, config_inputs: tuple[str, ...]) -> set[str]:
        """A config's `inputs`, and what links among them lead to. No other name is followed."""
        if not config_inputs:
            return set()
        paths = set(filter(Patterns(self._project, config_inputs).reach, self._tree.entries))
        for link in filter(self._tree.is_link, sorted(paths)):
            destination = self._tree.follow(link)
            paths.update(destination.links)
            if destination.path is not None:
                paths.update(self._tree.folders.get(destination.path, [destination.path]))
        return paths

    def _followed_text(self, path: str) -> str:
        """Empty for a file that names nothing which the job would open."""
        if path.endswith(_NOT_FOLLOWED) or path in self._planning:
            return ""
        text = self._tree.text(path)
        return "" if path.endswith(_FOLLOWED_IF_SMALL) and len(text) > _SMALL_CHARACTERS else text

    def _find_named_in(self, path: str) -> Mentions:
        return mentions(self._tree, self._followed_text(path), path, self._project.folder)

    def _find_named_by_text(self, text: str) -> list[str]:
        exact, loose = mentions(self._tree, text, "", self._project.folder)
        return [*exact, *loose]

    def _find_built_by(self, path: str, text: str = "") -> set[str]:
        """The folders that a file builds, or else a text of the settings or the config."""
        code = without_comments(self._followed_text(path), path) if path else text
        folder = self._project.folder
        return built_folders(self._tree, code, posixpath.dirname(path) if path else folder, folder)

    def _find_is_for_some_jobs(self, path: str) -> bool:
        """Whether the settings or a row say which jobs read this file, or one in this folder."""
        if path in self._tree.folders:
            return any(map(self._is_for_some_jobs, self._tree.folders[path]))
        return self._has_known_readers(path) or self._scripts.match(path) or path in self._planning

    def _has_known_readers(self, path: str) -> bool:
        return self._recipes.is_recipe(path) or self._is_declared(path)

    def _find_is_declared(self, path: str) -> bool:
        return any(patterns.match(path) for patterns in self._declared)

    def _find_may_count(self, path: str, not_inputs: tuple[str, ...]) -> bool:
        return not (_is_listed(path, not_inputs) or path in self._planning)


def _is_listed(path: str, not_inputs: tuple[str, ...]) -> bool:
    """These patterns hold at any depth, and outside the project's folder too."""
    return any(fnmatchcase(f"/{path}", f"*/{pattern}") for pattern in not_inputs)
