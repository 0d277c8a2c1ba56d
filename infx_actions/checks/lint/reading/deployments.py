"""What the rules look at: each way that a config, recipe or script starts an engine."""

import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from infx_actions.checks.lint.patching.files import patch_file_edits, python_file_edits
from infx_actions.checks.lint.patching.places import Places
from infx_actions.checks.lint.patching.shell_edits import script_edits
from infx_actions.checks.lint.reading.recipes import read_recipe
from infx_actions.checks.lint.reading.shell import read_script
from infx_actions.checks.lint.reading.statements import (
    Edit,
    ScriptLine,
    Setting,
    Statements,
    is_named,
    joined,
)
from infx_actions.checks.lint.settings import LintSettings
from infx_actions.core.document import Document
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode
from infx_actions.core.findings import Finding
from infx_actions.core.yaml_loader import load_yaml
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.formats import ROLES
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.configs.runners import family
from infx_actions.planning.recipes.facts import variants_for
from infx_actions.planning.recipes.tree import Variant, select_variants
from infx_actions.planning.workloads import AGENTIC

# Each of these switches speculative decoding on, in one engine or another.
SPECULATION_SETTINGS = (
    "speculative-config",
    "speculative-config.*",
    "speculative-algo*",
    "speculative-num-steps",
    "num-speculative-tokens",
    "max_draft_len",
)
_OFF_VALUES = ("", "0", "false", "no", "off", "none", "null", "{}", "unquant")
_PATCH_FILES = (".patch", ".diff")
_RECIPE_FILES = (".yaml", ".yml")


@dataclass(frozen=True)
class LintTarget:
    # A config's key, or the path of a file that is read by itself.
    name: str
    file: str
    line: int
    statements: Statements
    rules: LintSettings
    # None where neither a config nor the file's path tells.
    agentic: bool | None
    job: MatrixJob | None = None
    # The recipe or scripts that were read. None were found for a config if this is empty.
    sources: tuple[str, ...] = ()
    # Scripts that it runs and the repository does not hold.
    unseen: tuple[str, ...] = ()
    for_evals: bool = False

    @property
    def commands(self) -> tuple[ScriptLine, ...]:
        return self.statements.commands

    def stated(self, *patterns: str) -> list[Setting]:
        settings = self.statements.settings
        return [s for s in settings if is_named(s.written, s.parent, patterns)]

    def enabled(self, *patterns: str) -> list[Setting]:
        return [s for s in self.stated(*patterns) if s.value.strip().lower() not in _OFF_VALUES]

    @property
    def has_recipe(self) -> bool:
        return any(path.endswith(_RECIPE_FILES) for path in self.sources)

    @cached_property
    def speculative(self) -> bool:
        declared = self.job is not None and self.job.spec_decoding != "none"
        if declared or (self.job and not self.has_recipe):
            # One script may serve items with and without a draft.
            return declared
        named = self.name.endswith("_mtp.sh")
        return named or bool(self.enabled(*SPECULATION_SETTINGS))


class Reader:
    """The deployments of one revision. What cannot be read is kept in `faults`."""

    def __init__(self, fleet: Fleet, rules: LintSettings) -> None:
        self.fleet, self.project, self.rules = fleet, fleet.project, rules
        self.faults: list[Finding] = []
        self._places = Places(rules)
        self._scripts: dict[str, Statements] = {}
        self._recipes: dict[tuple[str, ...], Statements] = {}
        # (file, variant) of all that a config was seen to run.
        self._used: set[tuple[str, str]] = set()

    def relative(self, path: str) -> str:
        return path.removeprefix(f"{self.project.folder}/")

    def kind(self, path: str) -> str:
        """`recipe`, `table`, `script`, `patch`, or empty for a file that no rule reads."""
        relative, layout = self.relative(path), self.project.layout
        if _matches(relative, self.rules.ignore):
            return ""
        if path.endswith(_PATCH_FILES):
            return "patch"
        folders = (layout.single_node_recipes, layout.multi_node_recipes)
        in_tree = relative.startswith(
            tuple(f"{folder.rstrip('/')}/" for folder in (*folders, layout.shared_recipe_blocks))
        )
        if in_tree and path.endswith(_RECIPE_FILES):
            return "recipe"
        if _matches(relative, self.rules.flag_tables):
            return "table"
        return "script" if _matches(relative, self.rules.scripts) else ""

    def runs(self, job: MatrixJob, paths: Container[str]) -> bool:
        """Whether the job's recipe or launch script is among the paths."""
        recipes = [self.fleet.recipes.path(reference.path) for reference in job.item.recipes]
        return any(path in paths for path in recipes or self._launch_script(job))

    def of_jobs(self, jobs: Iterable[MatrixJob]) -> list[LintTarget]:
        """The jobs' deployments: one for each item and recipe variant, at any concurrency."""
        found: dict[tuple[object, ...], LintTarget] = {}
        for job in jobs:
            try:
                for variant, for_evals in self._variants(job) or [(None, False)]:
                    chosen = variant and (variant.document.file, variant.name)
                    key = (job.item.written.path, chosen, for_evals)
                    if key not in found:
                        found[key] = self._of_job(job, variant, for_evals)
            except InputError as error:
                self.faults += error.findings
        return list(found.values())

    def of_file(self, path: str, every_variant: bool = False) -> list[LintTarget]:
        """The deployments of a file that is read by itself.

        A file by itself. Of a recipe, by default the variants that `of_jobs` has not met.
        """
        kind = self.kind(path)
        if not (kind and self.project.revision.read(path) is not None):
            return []
        try:
            parts = [*self._parts(path, kind, every_variant)]
        except InputError as error:
            self.faults += error.findings
            return []
        return [
            LintTarget(path, path, 1, part, self.rules, self._is_agentic(path), sources=(path,))
            for part in parts
        ]

    def _parts(self, path: str, kind: str, every_variant: bool) -> Iterator[Statements]:
        if kind == "patch":
            diff = (self.project.revision.read(path) or b"").decode(errors="replace")
            yield Statements(edits=patch_file_edits(diff, path, self._places))
        elif kind == "script":
            yield self._script(path)
        elif kind == "table":
            table = load_yaml(self.project.revision.read(path) or b"", path)
            for model, flags in table.data.items() if isinstance(table.data, dict) else ():
                yield self._with_edits(read_recipe(Variant(table, "", {model: flags})))
        elif document := self._document(path):
            for variant in select_variants(document, ""):
                if every_variant or (path, variant.name) not in self._used:
                    recipe = self._with_edits(read_recipe(variant))
                    held, _ = self._setup_scripts(recipe)
                    yield joined([recipe, *map(self._script, held)])

    def _document(self, path: str) -> Document | None:
        try:
            return self.fleet.recipes.document(self.relative(path))
        except InputError as error:
            document = load_yaml(self.project.revision.read(path) or b"", path)
            if not isinstance(document.data, dict):
                raise
            # A repeated key must not hide the rest of the recipe from the rules.
            self.faults += error.findings
            return document

    def _is_agentic(self, path: str) -> bool | None:
        relative = self.relative(path)
        if _matches(relative, self.rules.agentic_paths):
            return True
        return (
            False if re.search(r"fixed.seq|\dk\dk|single_node/\w[^/]*_[^/]*$", relative) else None
        )

    def _variants(self, job: MatrixJob) -> list[tuple[Variant | None, bool]]:
        tree = self.fleet.recipes
        found: list[tuple[Variant | None, bool]] = []
        for reference in sorted(job.item.recipes, key=lambda reference: reference.for_evals):
            try:
                variants = tree.variants(job.item.written, reference)
            except InputError as error:
                # A missing recipe is the changelog check's to report; here it is just unseen.
                self.faults += [f for f in error.findings if f.rule != "recipe-missing"]
                if any(fault.rule != "duplicate-key" for fault in error.findings):
                    continue
                document = self._document(tree.path(reference.path))
                variants = select_variants(document, reference.selector) if document else []
            for variant in variants_for(variants, job) or variants:
                if not any(other and other[:2] == variant[:2] for other, _ in found):
                    found.append((variant, reference.for_evals))
        return found

    def _of_job(self, job: MatrixJob, variant: Variant | None, for_evals: bool) -> LintTarget:
        written = job.item.written
        parts = [] if for_evals else [*map(self._with_edits, _additional_settings(job))]
        sources: list[str] = []
        unseen: list[str] = []
        if variant:
            recipe = self._recipe(job, variant)
            held, unseen = self._setup_scripts(recipe)
            parts += [recipe, *map(self._script, held)]
            sources = [variant.document.file, *held]
        elif not job.item.recipes:
            sources = self._launch_script(job)
            parts += map(self._script, sources)
        return LintTarget(
            job.config_key,
            written.document.file,
            written.document.line(written.path),
            joined(parts),
            self.rules,
            job.scenario == AGENTIC,
            job,
            tuple(sources),
            tuple(unseen),
            for_evals,
        )

    def _recipe(self, job: MatrixJob, variant: Variant) -> Statements:
        has_blocks = job.item.written.format.has_recipes
        shared = self.fleet.recipes.shared_blocks(job) if has_blocks else []
        self._used.add((variant.document.file, variant.name))
        key = (variant.document.file, variant.name, *(document.file for document in shared))
        if key not in self._recipes:
            self._recipes[key] = self._with_edits(read_recipe(variant, shared))
        return self._recipes[key]

    def _setup_scripts(self, recipe: Statements) -> tuple[list[str], list[str]]:
        """A recipe's setup scripts: the paths of those in the repository, and the others' names."""
        held: list[str] = []
        unseen = []
        for setting in recipe.settings:
            if setting.value and is_named(setting.written, "", ("setup-script",)):
                if paths := self._scripts_by_name.get(posixpath.basename(setting.value)):
                    held += paths
                else:
                    unseen.append(setting.value)
        return held, unseen

    def _launch_script(self, job: MatrixJob) -> list[str]:
        words = {
            "nodes": "multi_node" if job.is_multinode else "single_node",
            "scenario": job.workload.script_folder,
            "prefix": job.model_prefix,
            "precision": job.precision,
            "gpu": family(job.runner),
            "framework": job.framework,
            "spec": "" if job.spec_decoding == "none" else "_mtp",
        }
        paths = (
            self.project.path(re.sub(r"\{(\w+)\}", lambda m: words.get(m[1], m[0]), template))
            for template in self.rules.launch_scripts
        )
        return [path for path in paths if path in self.script_paths][:1]

    @cached_property
    def script_paths(self) -> set[str]:
        tops = {
            re.split(r"[*?\[]", pattern)[0].rpartition("/")[0] for pattern in self.rules.scripts
        }
        folders = (self.project.path(top).removesuffix(".") for top in tops)
        paths = (path for folder in folders for path in self.project.revision.files(folder))
        return {path for path in paths if self.kind(path) == "script"}

    @cached_property
    def _scripts_by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in sorted(self.script_paths):
            by_name.setdefault(posixpath.basename(path), []).append(path)
        return by_name

    def _script(self, path: str) -> Statements:
        if path not in self._scripts:
            text = decode(self.project.revision.read(path) or b"", path)
            # Stored at once, since two scripts may run each other.
            script = self._scripts[path] = read_script(text, path)
            if path.endswith(".py"):
                edits = python_file_edits(text, path, self.rules, self._places)
                self._scripts[path] = script._replace(edits=edits)
            else:
                self._scripts[path] = self._with_edits(script)
        return self._scripts[path]

    def _with_edits(self, statements: Statements) -> Statements:
        edits = script_edits(statements.commands, self.rules, self._places)
        return statements._replace(edits=tuple(filter(None, map(self._followed, edits))))

    def _followed(self, edit: Edit) -> Edit | None:
        """The edit, judged by the script that it runs; None if that concerns only the harness."""
        paths = self._scripts_by_name.get(edit.script, []) if edit.script else []
        if edit.certain or not paths:
            return edit
        script = joined(map(self._script, paths))
        if any(inner.certain for inner in script.edits):
            return edit._replace(certain=True)
        code = " ".join(command.text for command in script.commands)
        return None if self._places.is_harness(code) and not script.edits else edit


def _additional_settings(job: MatrixJob) -> Iterator[Statements]:
    written = job.item.written
    for role in ROLES:
        for index, text in enumerate(written.item.get(role, {}).get("additional-settings", ())):
            line = written.document.line((*written.path, role, "additional-settings", index))
            name, _, value = text.partition("=")
            # The value reaches the launcher whole, spaces and all.
            inner = read_script(value, written.document.file, line)
            own = Setting(written.document.file, line, name, value.strip("\"'"))
            yield Statements((own, *inner.settings), inner.commands)


def _matches(path: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)
