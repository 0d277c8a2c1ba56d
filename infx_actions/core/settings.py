"""The optional settings file. A value comes from it, else the profile, else the schema."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from infx_actions.core.document import Document, dig
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, Level
from infx_actions.core.profiles import NO_PROFILE, profile_names, read_profile
from infx_actions.core.resources import resource
from infx_actions.core.revisions import Revision
from infx_actions.core.schemas import schema, schema_findings
from infx_actions.core.text import did_you_mean, listing, shorten
from infx_actions.core.yaml_loader import load_yaml

SETTINGS_FILE = "infx.yaml"
# By section: each key of an earlier release, with the default that now always holds.
REMOVED_SETTINGS = "schemas/removed-settings.json"

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Settings:
    """What a repository wrote in its settings file. `Settings()` is all defaults."""

    written: Mapping[str, Any] = field(default_factory=dict)
    document: Document | None = None
    # The one that is named, else the one that `open_project` recognised, else empty.
    profile: str = ""

    def layers(self, name: str) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """A section as the profile has it, and as the repository wrote it."""
        profile = read_profile(self.profile) if self.profile else NO_PROFILE
        return profile.settings.get(name) or {}, self.written.get(name) or {}

    def section(self, name: str, build: Callable[..., T]) -> T:
        """Call `build` with each key of a section as a keyword, `a-b` becoming `a_b`.

        A written key replaces its default; only a mapping with fixed keys is merged into it.
        """
        values = _with_defaults(schema(f"settings/{name}"), *self.layers(name))
        return build(**{key.replace("-", "_"): value for key, value in values.items()})

    @property
    def rule_levels(self) -> Mapping[str, Level]:
        """The rules whose level the profile or the repository chose."""
        preset, written = self.layers("rules")
        return {**preset, **written}

    def fault(self, path: tuple[str | int, ...], message: str) -> InputError:
        """An error at a setting that fits its schema and still cannot be used."""
        line = self.document.line(path) if self.document else 1
        return InputError.at("schema", SETTINGS_FILE, line, message)


def read_settings(revision: Revision) -> Settings:
    data = revision.read(SETTINGS_FILE)
    if data is not None:
        return parse_settings(data)
    if revision.exists("infx.yml"):
        raise InputError.at("schema", "infx.yml", 1, f"Rename this file to `{SETTINGS_FILE}`.")
    return Settings()


def parse_settings(data: bytes) -> Settings:
    document = load_yaml(data, SETTINGS_FILE)
    written = {} if document.data is None else document.data
    if not isinstance(written, dict):
        raise InputError.at("schema", SETTINGS_FILE, 1, "Write the settings as `section: ...`.")
    sections = schema("settings")["properties"]
    findings = document.duplicate_findings() + _take_out_removed(document)
    for name, value in written.items():
        if name not in sections:
            remedy = did_you_mean(name, sections) or f"The sections are {listing(sections, 30)}."
            findings.append(document.finding("schema", [name], f"`{name}` is no section. {remedy}"))
        elif name == "profile":
            findings += _profile_findings(document)
        elif value is not None:
            findings += schema_findings(f"settings/{name}", document, (name,))
    if findings:
        raise InputError(dict.fromkeys(findings))
    return Settings(written, document, written.get("profile", ""))


def _take_out_removed(document: Document) -> list[Finding]:
    """Drop an earlier release's keys, before anything shares the data. A default is no fault."""
    findings = []
    for name, fixed_values in json.loads(resource(REMOVED_SETTINGS).read_bytes()).items():
        section = dig(document.data, name)
        for key, fixed in fixed_values.items():
            if isinstance(section, dict) and section.pop(key, fixed) != fixed:
                message = (
                    f"`{name}.{key}` is no longer a setting: it is always "
                    f"`{shorten(json.dumps(fixed))}`. Delete it; `Removed` in infx's CHANGELOG.md "
                    "says what to use instead."
                )
                findings.append(document.finding("schema", [name, key], message))
    return findings


def _profile_findings(document: Document) -> list[Finding]:
    name, names = document.data["profile"], profile_names()
    if name in names:
        return []
    cause = f"`{name}` is no profile." if name else "`profile` is empty."
    remedy = did_you_mean(str(name), names) or f"The profiles are {listing(names)}."
    return [document.finding("schema", ["profile"], f"{cause} {remedy}")]


def _with_defaults(
    part: Mapping[str, Any], preset: Mapping[str, Any], written: Mapping[str, Any]
) -> dict[str, Any]:
    values = {}
    for key, rule in part["properties"].items():
        if "properties" in rule and "default" not in rule:
            values[key] = _with_defaults(rule, preset.get(key, {}), written.get(key, {}))
        else:
            values[key] = written.get(key, preset.get(key, rule.get("default")))
    return values
