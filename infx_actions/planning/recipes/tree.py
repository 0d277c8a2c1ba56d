"""The recipe tree: which recipes an item names, and what each resolves to."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from infx_actions.core import limits
from infx_actions.core.document import Document
from infx_actions.core.errors import InputError
from infx_actions.core.project import Project
from infx_actions.core.text import did_you_mean
from infx_actions.core.yaml_loader import load_yaml
from infx_actions.planning.configs.formats import ROLES
from infx_actions.planning.configs.model import Reference, WrittenItem
from infx_actions.planning.job import Job
from infx_actions.planning.recipes.copies import Copy, renaming_copies
from infx_actions.planning.settings import MatrixSettings

_ZIP_SELECTOR = re.compile(r"(zip_override_[\w-]+)\[([0-9]{1,6})\]")
_SETTING_IS_FOR_EVALS = {"CONFIG_FILE": False, "EVAL_CONFIG_FILE": True}


class Variant(NamedTuple):
    """One runnable recipe: a plain file, or a bundle's block merged over its `base`."""

    document: Document
    # Its selector; empty for a plain file.
    name: str
    data: dict[str, Any]

    @property
    def block(self) -> str:
        return self.name.partition("[")[0]


class RecipeTree:
    def __init__(self, project: Project, root: str, settings: MatrixSettings) -> None:
        self.project = project
        self.root = root
        self.settings = settings
        self._documents: dict[str, Document | None] = {}
        self._variants: dict[tuple[str, str], list[Variant]] = {}

    def path(self, relative: str) -> str:
        return posixpath.normpath(posixpath.join(self.root, relative))

    def folder(self, multinode: bool) -> str:
        layout = self.project.layout
        return (layout.multi_node_recipes if multinode else layout.single_node_recipes).rstrip("/")

    @cached_property
    def present(self) -> bool:
        folders = (self.path(self.folder(multinode)) for multinode in (True, False))
        return any(map(self.project.revision.exists, folders))

    def references(self, written: WrittenItem) -> tuple[Reference, ...]:
        """The recipes of an item, with paths relative to the project."""
        config, item, found = written.config, written.item, []
        for field in ("srt-recipe", "eval-srt-recipe"):
            if field in item:
                path, _, selector = item[field].partition(":")
                if "srt-recipe-dir" in config:
                    path = f"{self.folder(config['multinode'])}/{config['srt-recipe-dir']}/{path}"
                found.append(Reference(path, selector, (field,), field != "srt-recipe"))
        for role in ROLES:
            settings = item[role].get("additional-settings", ()) if role in item else ()
            for index, setting in enumerate(settings):
                name, _, value = setting.partition("=")
                if name in _SETTING_IS_FOR_EVALS:
                    path, _, selector = value.partition(":")
                    path = self._source_of(path)
                    where = (role, "additional-settings", index)
                    found.append(Reference(path, selector, where, _SETTING_IS_FOR_EVALS[name]))
        return tuple(found)

    @cached_property
    def copies(self) -> list[Copy]:
        """The recipes and folders that the launchers copy under another name."""
        found: list[Copy] = []
        for pattern in self.settings.launcher_scripts if self.present else ():
            for path in self.project.revision.matching(self.path(pattern)):
                script = (self.project.revision.read(path) or b"").decode("utf-8-sig", "replace")
                found += renaming_copies(script, self.folder(True))
        return list(dict.fromkeys(found))

    def _source_of(self, config_file: str) -> str:
        """The file of the project that a `CONFIG_FILE=` path stands for."""
        folder = self.folder(True)
        below = config_file.removeprefix(f"{folder}/").removeprefix("recipes/")
        sources = [source for copy in self.copies if (source := copy.source_of(below))]
        for name in [below, *sources] if sources else ():
            if self.project.revision.exists(self.path(f"{folder}/{name}")):
                return f"{folder}/{name}"
        return f"{folder}/{below}"

    def document(self, relative: str) -> Document | None:
        if relative not in self._documents:
            path = self.path(relative)
            data = None if ".." in relative.split("/") else self.project.revision.read(path)
            self._documents[relative] = None if data is None else load_yaml(data, path)
        document = self._documents[relative]
        # A key that is repeated with the same value loses nothing, and the launcher takes it.
        if document and document.lost_a_value:
            raise InputError(document.duplicate_findings())
        if document and not isinstance(document.data, dict):
            raise InputError.at("schema", document.file, 1, "A recipe is a mapping. Fill it in.")
        return document

    def shared_blocks(self, job: Job, *others: str) -> list[Document]:
        """The block that a row's recipe inherits its settings from, then the others named."""
        nodes = "multi" if job.is_multinode else "single"
        block = job.workload.recipe_block
        own = [block.format(nodes=nodes)] if block else []
        folder = self.project.layout.shared_recipe_blocks
        return [d for name in (*own, *others) if (d := self.document(f"{folder}/{name}.yaml"))]

    def variants(self, written: WrittenItem, reference: Reference) -> list[Variant]:
        """What a reference selects; nothing if the recipe is not kept in this repository."""
        key = (reference.path, reference.selector)
        if key not in self._variants:
            document = self.document(reference.path)
            if document is None and (not self.present or self._is_external(written, reference)):
                return []
            selected = select_variants(document, reference.selector) if document else []
            if not selected:
                message = self._why_missing(reference, document)
                rule, cause = "recipe-missing", reference.full_name
                raise InputError([written.finding(rule, reference.field, message, cause=cause)])
            self._variants[key] = selected
        return self._variants[key]

    def _is_external(self, written: WrittenItem, reference: Reference) -> bool:
        names = (
            "recipes" + reference.path.removeprefix(self.folder(True)),
            written.config.get("framework"),
        )
        patterns = self.settings.external_recipes
        return reference.is_setting and any(fnmatchcase(str(n), p) for n in names for p in patterns)

    def _why_missing(self, reference: Reference, document: Document | None) -> str:
        if document:
            names = [variant.name for variant in select_variants(document, "")]
            remedy = did_you_mean(reference.selector, names) or "Add it, or correct the selector."
            return f"`{document.file}` has no variant `{reference.selector}`. {remedy}"
        folder, name = posixpath.split(self.path(reference.path))
        siblings = [path[len(folder) + 1 :] for path in self.project.revision.files(folder)]
        remedy = did_you_mean(name, siblings) or "Add it, or correct the path."
        if reference.is_setting:
            remedy += " If the launcher fetches it, list it under `matrix.external-recipes`."
        elif not posixpath.dirname(reference.path):
            remedy = "Give the config `srt-recipe-dir`, or write the recipe's full path."
        return f"The recipe `{posixpath.join(folder, name)}` does not exist. {remedy}"


def select_variants(document: Document, selector: str) -> list[Variant]:
    """The variant that a selector names; with none, all of the file's."""
    bundle = document.data
    if "base" not in bundle:
        return [] if selector else [Variant(document, "", bundle)]
    names = [selector] if selector else list(_selectors(document)) or ["base"]
    if len(names) > limits.RECIPE_VARIANTS:
        message = f"The recipe passes the limit of {limits.RECIPE_VARIANTS} variants. Split it."
        raise InputError.at("limit", document.file, 1, message)
    variants = []
    for name in names:
        zipped = _ZIP_SELECTOR.fullmatch(name)
        block = zipped[1] if zipped else name
        if block not in bundle or not (zipped or block == "base" or block.startswith("override_")):
            return []
        override = {} if block == "base" else _block(document, block)
        if zipped:
            if int(zipped[2]) >= _zip_length(document, block):
                return []
            override = _zip_item(override, int(zipped[2]))
        schema = {"schema": bundle["schema"]} if "schema" in bundle else {}
        variants.append(
            Variant(document, name, schema | merged(_block(document, "base"), override))
        )
    return variants


def merged(base: dict[str, Any], override: dict[str, Any]) -> dict[str, Any]:
    """One recipe laid over another.

    Mappings merge, null removes a key, and anything else replaces.
    """
    result = dict(base)
    for key, value in override.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            below = result.get(key)
            result[key] = merged(below if isinstance(below, dict) else {}, value)
        else:
            result[key] = value
    return result


def _block(document: Document, name: str) -> dict[str, Any]:
    block = document.data[name] or {}
    if not isinstance(block, dict):
        message = f"`{name}` must be a mapping. Indent its settings below it."
        raise InputError([document.finding("schema", [name], message)])
    return block


def _selectors(document: Document) -> Iterator[str]:
    names = sorted(document.data)
    yield from (name for name in names if name.startswith("override_"))
    for name in names:
        if name.startswith("zip_override_"):
            yield from (f"{name}[{index}]" for index in range(_zip_length(document, name)))


def _lengths(value: Any) -> set[int]:
    if isinstance(value, dict):
        return set().union(*map(_lengths, value.values()))
    return {len(value)} if isinstance(value, list) else set()


def _zip_length(document: Document, name: str) -> int:
    lengths = _lengths(document.data[name])
    if len(lengths - {1}) > 1:
        message = f"The lists of `{name}` have lengths {sorted(lengths)}. Make them equal, or 1."
        raise InputError([document.finding("schema", [name], message)])
    return 0 if 0 in lengths else max(lengths, default=0)


def _zip_item(value: Any, index: int) -> Any:
    if isinstance(value, dict):
        return {key: _zip_item(inner, index) for key, inner in value.items()}
    return value[index if len(value) > 1 else 0] if isinstance(value, list) else value
