"""The `golden` section of the settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from infx_actions.core.settings import Settings

# Tables are written with two decimals.
_TOLERANCE = 0.001


@dataclass(frozen=True, slots=True)
class Engine:
    """How one engine is told its draft length and its acceptance length."""

    name: str
    pin: str
    # What the pin holds, less the acceptance length.
    offset: int
    # Settings without which the pin does not mean what the table does.
    needs: Mapping[str, str]
    # By method, or `*`: the setting that gives the draft length, and what to add to it.
    draft_length: Mapping[str, Mapping[str, Any]]
    # A setting that may stand in for the pin, as the share of drafted tokens that are accepted.
    rate_pin: str = ""

    def pinned(self, acceptance: float) -> float:
        return round(acceptance + self.offset, 6)

    def agrees(self, value: float, acceptance: float) -> bool:
        return abs(value - self.pinned(acceptance)) < _TOLERANCE

    def length_setting(self, method: str) -> tuple[str, int]:
        knob = self.draft_length.get(method) or self.draft_length["*"]
        return knob["setting"], knob.get("offset", 0)


@dataclass(frozen=True, slots=True)
class GoldenSettings:
    folders: list[str]
    thinking: str
    methods: Mapping[str, str]
    draft_families: list[str]
    engines: Mapping[str, Mapping[str, Any]]

    def method(self, model: str, written: str) -> str:
        """The method that tables are filed under; empty if `written` names none."""
        for name in (f"{model}/{written}".lower(), written.lower()):
            for pattern, method in self.methods.items():
                if ("/" in pattern) == ("/" in name) and fnmatchcase(name, pattern):
                    return method
        return ""

    def all_engines(self) -> list[Engine]:
        return [
            Engine(
                name,
                e["pin"],
                e.get("offset", 0),
                e.get("needs", {}),
                e["draft-length"],
                e.get("rate-pin", ""),
            )
            for name, e in self.engines.items()
        ]

    def engine(self, framework: str) -> Engine | None:
        """The engine that a framework such as `dynamo-trtllm` runs."""
        words = framework.lower().replace("trtllm", "trt").split("-")
        return next((e for e in self.all_engines() if e.name in (framework, *words)), None)


def golden_settings(settings: Settings) -> GoldenSettings:
    return settings.section("golden", GoldenSettings)
