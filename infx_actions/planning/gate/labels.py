"""The one list of sweep labels. Like GitHub, it ignores the case of a name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

from infx_actions.core.settings import Settings


@dataclass(frozen=True, slots=True)
class SweepKind:
    """What a set of labels asks for."""

    canary: bool = False
    fail_fast: bool = False
    trim_conc: bool = False
    all_evals: bool = False
    evals_only: bool = False
    agentx_fast: bool = False

    def covers(self, other: "SweepKind") -> bool:
        """Whether this sweep measures all that the other does, and for as long."""
        return (
            self.trim_conc <= other.trim_conc
            and self.evals_only <= other.evals_only
            and self.agentx_fast <= other.agentx_fast
            and self.all_evals >= other.all_evals
        )


@dataclass(frozen=True, slots=True)
class Labels:
    """The `gate` section of the settings, and the labels whose names are fixed."""

    primary_labels: Mapping[str, Mapping[str, bool]]
    modifier_labels: Mapping[str, str]
    sweep_drafts: bool
    # In the head commit's message, this stops the sweep after validation.
    skip_marker: ClassVar[str] = "[skip-sweep]"
    # The workflow's `concurrency` names these two.
    fresh_label: ClassVar[str] = "fresh-sweep"
    budget_label: ClassVar[str] = "budget-approved"

    @property
    def names(self) -> list[str]:
        modifiers = self.modifier_labels.values()
        return [*self.primary_labels, *modifiers, self.fresh_label, self.budget_label]

    def holds_back(self, draft: bool) -> bool:
        """Whether a pull request goes unswept for being a draft."""
        return draft and not self.sweep_drafts

    def concerns(self, label: str) -> bool:
        return bool(among(self.names, [label]))

    def primaries(self, present: Iterable[str]) -> list[str]:
        return among(self.primary_labels, present)

    def modifiers(self, present: Iterable[str]) -> list[str]:
        return among(self.modifier_labels.values(), present)

    def full_sweep_label(self) -> str:
        """The first primary label that sweeps every point behind a canary, or else the first."""
        for name, flags in self.primary_labels.items():
            if flags.get("canary") and not flags.get("trim-conc"):
                return name
        return next(iter(self.primary_labels))

    def kind(self, present: Iterable[str]) -> SweepKind:
        present = list(present)
        asked = [
            flag
            for name in self.primaries(present)
            for flag, on in self.primary_labels[name].items()
            if on
        ]
        asked += [flag for flag, name in self.modifier_labels.items() if among([name], present)]
        return SweepKind(**{flag.replace("-", "_"): True for flag in asked})


def among(names: Iterable[str], present: Iterable[str]) -> list[str]:
    """The names that are present, in their own order and spelling."""
    folded = {label.casefold() for label in present}
    return [name for name in names if name.casefold() in folded]


def sweep_labels(settings: Settings) -> Labels:
    labels = settings.section("gate", Labels)
    folded = [name.casefold() for name in labels.names]
    if twice := next((name for name in folded if folded.count(name) > 1), None):
        raise settings.fault(("gate",), f"The label `{twice}` has two meanings. Rename one.")
    return labels
