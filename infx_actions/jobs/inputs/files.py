"""The files that a job reads: those declared, those that they name, or else all of them."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import NamedTuple

from infx_actions.core.project import Project
from infx_actions.core.settings import SETTINGS_FILE
from infx_actions.jobs.inputs.mentions import Mentions, mentions
from infx_actions.jobs.inputs.patterns import Patterns, for_any_job
from infx_actions.jobs.inputs.recipes import RecipePlaces, recipe_names
from infx_actions.jobs.inputs.starts import JobStart, Starts
from infx_actions.jobs.inputs.tree import FileTree, read_tree
from infx_actions.jobs.running.placeholders import fill
from infx_actions.jobs.running.settings import (
    declared_inputs,
    declared_scripts,
    job_settings,
    written_inputs,
)
from infx_actions.jobs.running.variables import additional_variables
from infx_actions.planning.configs.runners import Runners
from infx_actions.planning.job import Job

# Files in which a path is more likely prose or data than something that gets run.
_NOT_FOLLOWED = (".md", ".json", ".jsonl", ".csv", ".txt", ".lock", ".toml", ".jinja", ".patch")


class Sources(NamedTuple):
    """All that decides a job's files. Most jobs of a config have the same."""

    groups: tuple[tuple[str, ...], ...]
    not_inputs: tuple[str, ...]
    commands: str
    # The values of the job's variables that may be paths.
    values: str
    scripts: tuple[str, ...]
    recipes: tuple[str, ...]
    # Why the declared inputs cannot be relied on; empty if they can.
    doubt: str


class InputFiles(NamedTuple):
    paths: tuple[str, ...]
    # Recipes that the repository lacks, and links that lead out of it.
    outside: tuple[str, ...]
    # Why every file counts; empty if the job's inputs are known.
    unknown: str


def sources_of(starts: Starts, begun: JobStart, finder: "FileFinder") -> Sources:
    settings = begun.settings
    requirements = [python.get("requirements", "") for python in settings.interpreters.values()]
    commands = [*begun.commands.values(), settings.before_checkout, settings.verify]
    commands += [settings.source, requirements]
    declared = [*settings.inputs.values()]
    if begun.job.runs_eval and not begun.job.is_eval:
        # One job both benchmarks and evaluates.
        as_eval = job_settings(starts.project.settings, begun.job.as_eval())
        declared += as_eval.inputs.values()
    groups, lines = [], []
    for start in begun.fleets:
        values = start.placeholders
        groups += [starts.filled("inputs", group, values) for group in declared]
        lines += [fill(" ".join(command), values) for command in commands]
    variables = {
        **settings.variables,
        **settings.derived_variables,
        **additional_variables(begun.job),
    }
    named = [value for name, value in variables.items() if not name.endswith("CONFIG_FILE")]
    return Sources(
        groups=tuple(dict.fromkeys(groups)),
        not_inputs=tuple(settings.not_inputs),
        commands="\n".join(dict.fromkeys(lines)),
        values="\n".join([*named, begun.job.video_spec]),
        scripts=tuple(dict.fromkeys(path for start in begun.fleets for path in start.scripts)),
        recipes=recipe_names(begun.job),
        doubt=_doubt(begun) or finder.misspelt_input,
    )


def files_read(
    project: Project, runners: Runners, jobs: Iterable[Job], watched: Sequence[str]
) -> set[str]:
    """What any of the jobs reads, bar the recipes of others.

    `watched` adds patterns, which then stand for the inputs that are not known.
    """
    starts, recipes = Starts(project, runners), RecipePlaces(project)
    finder, read = FileFinder(project, read_tree(project.revision)), set[str]()
    for sources in {sources_of(starts, starts.of(job), finder) for job in jobs}:
        groups = (*sources.groups, tuple(watched))
        read.update(finder.files(sources._replace(groups=groups, doubt="")).paths)
        if sources.doubt and not watched:
            read.update(path for path in finder.files(sources).paths if not recipes.is_recipe(path))
    return read


def _doubt(begun: JobStart) -> str:
    if not any(begun.settings.inputs.values()):
        return "`dispatch.inputs` declares none"
    for start in begun.fleets:
        if not start.is_followed:
            return f"the launcher of `{start.fleet or begun.job.runner}` cannot be followed"
        if start.script_names and not start.scripts:
            return f"its script on `{start.fleet}` was not found"
    return ""


class FileFinder:
    """Reads each file of the tree at most once, however many jobs it is asked about."""

    def __init__(self, project: Project, tree: FileTree) -> None:
        self._project, self._tree = project, tree
        self._recipes = RecipePlaces(project)
        layout = project.layout
        # What these say of a job is in its row and its settings.
        self._planning = Patterns(project, [*layout.configs, layout.changelog])
        groups = map(for_any_job, declared_inputs(project.settings))
        self._declared = [Patterns(project, group) for group in groups]
        self._scripts = Patterns(project, for_any_job(declared_scripts(project.settings)))
        self._matches = cache(self._find_matches)
        self._named_in = cache(self._find_named_in)
        self._named_by_text = cache(self._find_named_by_text)
        self._is_for_some_jobs = cache(self._find_is_for_some_jobs)
        self._is_declared = cache(self._find_is_declared)
        self._may_count = cache(self._find_may_count)

    @cached_property
    def misspelt_input(self) -> str:
        """A doubt, if a pattern fits nothing: the files it was meant for would go unwatched."""
        for written in written_inputs(self._project.settings):
            patterns = Patterns(self._project, for_any_job([written]))
            reached = map(self._tree.follow, patterns.exact_paths)
            is_there = any(each.path is not None or each.links for each in reached)
            if not (is_there or any(map(patterns.match, self._tree.entries))):
                return f"`{written}` in `dispatch.inputs` matches no file"
        return ""

    def files(self, sources: Sources) -> InputFiles:
        recipes = {name: self._recipe_files(name) for name in sources.recipes}
        outside = [name for name, paths in recipes.items() if not paths]
        own = [*sources.scripts, *(path for paths in recipes.values() for path in paths)]
        own += self._named_by_text(sources.values)
        shared = [*self._named_by_text(sources.commands)]
        shared += [path for path in self._tree.submodules if not self._is_for_some_jobs(path)]
        for group in sources.groups:
            shared += self._matches(group, sources.not_inputs)
        if sources.doubt:
            own += self._named_by_text(sources.commands)
        found = self._with_what_they_name(own, shared, sources.not_inputs)
        if sources.doubt:
            found.update(self._could_be_read(sources.not_inputs))
        links = filter(self._tree.is_link, sorted(found))
        outside += [link for link in links if self._tree.follow(link).leaves_repository]
        return InputFiles(tuple(sorted(found)), tuple(outside), sources.doubt)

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
            if destination.path is None or self._is_planning(destination.path):
                continue
            if destination.path not in self._tree.entries:
                below = self._tree.folders.get(destination.path, ())
                waiting += [(file, is_own) for file in below if self._may_count(file, not_inputs)]
                continue
            found.add(destination.path)
            exact, loose = self._named_in(destination.path)
            if is_own:
                waiting += [(named, not self._is_declared(named)) for named in exact | loose]
            else:
                waiting += [(p, False) for p in exact if not self._has_known_readers(p)]
                waiting += [(p, False) for p in loose if not self._is_for_some_jobs(p)]
        return found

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

    def _find_named_in(self, path: str) -> Mentions:
        if path.endswith(_NOT_FOLLOWED):
            return Mentions(set(), set())
        return self._mentions(self._tree.text(path), path)

    def _find_named_by_text(self, text: str) -> list[str]:
        exact, loose = self._mentions(text, "")
        return [*exact, *loose]

    def _mentions(self, text: str, file: str) -> Mentions:
        exact, loose = mentions(self._tree, text, file, self._project.folder)
        return Mentions({path for path in exact if not path.endswith(".md")}, loose)

    def _find_is_for_some_jobs(self, path: str) -> bool:
        """Whether the settings or a row say which jobs read this file, or one in this folder."""
        if path in self._tree.folders:
            return any(map(self._is_for_some_jobs, self._tree.folders[path]))
        return self._has_known_readers(path) or self._scripts.match(path) or self._is_planning(path)

    def _has_known_readers(self, path: str) -> bool:
        return self._recipes.is_recipe(path) or self._is_declared(path)

    def _find_is_declared(self, path: str) -> bool:
        return any(patterns.match(path) for patterns in self._declared)

    def _is_planning(self, path: str) -> bool:
        return path == SETTINGS_FILE or self._planning.match(path)

    def _find_may_count(self, path: str, not_inputs: tuple[str, ...]) -> bool:
        # These patterns hold at any depth, and outside the project's folder too.
        is_listed = any(fnmatchcase(f"/{path}", f"*/{pattern}") for pattern in not_inputs)
        return not (is_listed or self._is_planning(path))
