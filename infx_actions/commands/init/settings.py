"""The `init` section of the settings."""

from typing import NamedTuple


class InitSettings(NamedTuple):
    replaces: list[str]
    download_workflow: str
    command: str
