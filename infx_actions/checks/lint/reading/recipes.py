"""The settings and commands of a recipe variant, each at the line that wrote it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from infx_actions.checks.lint.reading.shell import json_pairs, read_script
from infx_actions.checks.lint.reading.statements import Setting, Statements, joined
from infx_actions.core.document import Document, KeyPath
from infx_actions.planning.recipes.tree import Variant, merged

_PROSE_KEYS = ("name", "description", "notes", "comment")


def read_recipe(variant: Variant, shared: Sequence[Document] = ()) -> Statements:
    """The settings and commands of a recipe variant.

    `shared` are the blocks that the recipe is merged over, the weakest first.
    """
    data: dict[str, Any] = {}
    for layer in (*(document.data for document in shared), variant.data):
        data = merged(data, layer)
    blocks = [(variant.block,), ("base",)] if variant.name else [()]
    layers: list[tuple[Document, KeyPath]] = [(variant.document, block) for block in blocks]
    layers += [(document, ()) for document in reversed(shared)]
    return joined(_statements(path, value, layers) for path, value in _leaves(data, ()))


def _leaves(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    """Scalars and lists of them. A mapping counts as its own switch, on if it holds anything."""
    if isinstance(value, dict):
        if path:
            yield path, bool(value)
        for key, inner in value.items():
            if key not in _PROSE_KEYS:
                yield from _leaves(inner, (*path, key))
    elif isinstance(value, list) and any(isinstance(inner, dict | list) for inner in value):
        for index, inner in enumerate(value):
            yield from _leaves(inner, (*path, index))
    else:
        yield path, value


def _statements(path: KeyPath, value: Any, layers: list[tuple[Document, KeyPath]]) -> Statements:
    document, at = next(
        ((d, (*block, *path)) for d, block in layers if _holds(d.data, (*block, *path))), layers[0]
    )
    file, line = document.file, document.line(at)
    *_, parent, name = ["", "", *(step for step in path if isinstance(step, str))]
    role = next((r for step in path for r in ("prefill", "decode") if _is_role(step, r)), "")
    text = " ".join(map(_text, value)) if isinstance(value, list) else _text(value)
    settings = [Setting(file, line, name, text, parent, role)]
    if text.lstrip().startswith("{"):
        settings += [Setting(file, line, k, v, name, role) for k, v in json_pairs(text)]
    elif re.search(r"[\s=]|^--", text):
        # A block of text starts on the line below its key.
        script = read_script(text, file, line + ("\n" in text))
        settings += [setting._replace(role=role) for setting in script.settings]
        return Statements(tuple(settings), script.commands)
    elif name == "PYTHONPATH" or re.search(r"\.(sh|py|patch|diff)$", text):
        code = f"{name}={text}" if name == "PYTHONPATH" else text
        return Statements(tuple(settings), read_script(code, file, line).commands)
    return Statements(tuple(settings))


def _is_role(step: str | int, role: str) -> bool:
    return step in (role, f"{role}_environment")


def _holds(value: Any, path: KeyPath) -> bool:
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return False
    return True


def _text(value: Any) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
