"""Writes the manual's pages on actions, settings and findings from the files that define them."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from infx_actions.commands.explain.entries import rule_entries
from infx_actions.core.files import write_bytes
from infx_actions.core.schemas import schema
from infx_actions.core.text import markdown_table
from infx_actions.core.yaml_loader import load_yaml
from scripts.release import action_files

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "<!-- Written by scripts/generate_docs.py. Edit its sources instead. -->"


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def actions_page() -> Iterator[str]:
    yield from (NOTICE, "# Actions")
    yield "The workflows that `infx init` writes use each of these. Inputs and outputs are text."
    for name, path in action_files(ROOT).items():
        action = load_yaml(path.read_bytes(), str(path)).data
        needed = re.findall(r"`[\w-]+: (?:read|write)`", action["description"])
        yield from (f"## `infx/{name}@v1`", action["description"].strip())
        yield f"Permissions: {', '.join(dict.fromkeys(needed)) or 'none'}."
        if inputs := action.get("inputs"):
            rows = ((f"`{k}`", _default(v), cell(v["description"])) for k, v in inputs.items())
            yield markdown_table(["Input", "Default", "Meaning"], rows)
        if outputs := action.get("outputs"):
            pairs = ((f"`{key}`", cell(value["description"])) for key, value in outputs.items())
            yield markdown_table(["Output", "Meaning"], pairs)


def _default(described: dict[str, Any]) -> str:
    if described.get("required"):
        return "required"
    return f"`{cell(str(described['default']))}`" if described.get("default") else ""


def settings_page() -> Iterator[str]:
    yield from (NOTICE, "# Settings")
    yield (
        "`infx.yaml`, at the repository's root, is optional: these defaults follow InferenceX's "
        "rules, and a profile overrides some. A list that you write replaces its default, so to "
        "extend one, copy it from the schema or the profile first. So does a mapping, except that "
        "those of `dispatch` are merged by name, and that a key with a dot below is set alone."
    )
    sections = dict(schema("settings")["properties"])
    profile = sections.pop("profile")
    files = (f"[`{name}`](../../infx_actions/profiles/{name}.yaml)" for name in profile["enum"])
    yield from ("## `profile`", f"{profile['description']} One of {', '.join(files)}.")
    for name in sections:
        section = schema(f"settings/{name}")
        yield f"## `{name}`"
        yield f"{section['description']} ([Schema](../../schemas/settings/{name}.schema.json))"
        if name == "rules":
            yield "[Findings](findings.md) explains each rule."
        else:
            yield markdown_table(["Key", "Default", "Meaning"], _keys("", section))


def _keys(prefix: str, part: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    for key, rule in part["properties"].items():
        if "properties" in rule and "default" not in rule:
            yield from _keys(f"{prefix}{key}.", rule)
        else:
            default = json.dumps(rule.get("default"), ensure_ascii=False)
            shown = f"`{cell(default)}`" if len(default) <= 70 else "in the schema"
            yield f"`{prefix}{key}`", shown, cell(rule["description"])


def findings_page() -> Iterator[str]:
    yield from (NOTICE, "# Findings")
    yield (
        "Each finding ends in its rule, such as `[not-at-end]`. `infx explain not-at-end` prints "
        "that rule's entry from this page. Only an error fails a check. The levels here are the "
        "usual ones: a fault that the base branch has too is milder, and "
        "[the settings](settings.md#rules) can change those of `changelog check` and `lint`."
    )
    for section, entries in groupby(rule_entries(), lambda entry: entry.section):
        yield f"## {section}"
        for entry in entries:
            more = f" [More](../{entry.see})." if entry.see else ""
            yield from (f"### `{entry.rule}`", f"*{entry.level.capitalize()}.* {entry.means}{more}")
            yield from (f"**{heading}:** {text}" for heading, text in entry.paragraphs().items())


def pages() -> dict[Path, str]:
    makers = {
        "actions.md": actions_page,
        "settings.md": settings_page,
        "findings.md": findings_page,
    }
    folder = ROOT / "docs/reference"
    return {folder / name: "\n\n".join(make()) + "\n" for name, make in makers.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        write_bytes(page, text.encode())
