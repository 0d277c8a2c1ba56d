"""Profiles: settings shipped with the package, for a kind of repository."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from infx_actions.core.schemas import schema
from infx_actions.core.yaml_loader import load_yaml

_FOLDER = Path(__file__).parent.parent / "profiles"


class Profile(NamedTuple):
    name: str
    # A checkout with one of these paths in the project's folder is of this kind.
    recognised_by: list[str]
    # Text for a new settings file, by the path of the old workflow whose behaviour it keeps.
    taken_over: Mapping[str, str]
    # Sections as in the settings file.
    settings: Mapping[str, Any]


NO_PROFILE = Profile("", [], {}, {})


def profile_names() -> list[str]:
    """The profiles' names, in the order in which a checkout is tested against them."""
    names: list[str] = schema("settings")["properties"]["profile"]["enum"]
    return names


@cache
def read_profile(name: str) -> Profile:
    file = _FOLDER / f"{name}.yaml"
    sections = dict(load_yaml(file.read_bytes(), file.name).data)
    recognised_by, taken_over = sections.pop("recognised-by", []), sections.pop("taken-over", {})
    return Profile(name, recognised_by, taken_over, sections)
