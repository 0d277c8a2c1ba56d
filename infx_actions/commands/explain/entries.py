"""The entries of rules.yaml."""

from dataclasses import dataclass
from pathlib import Path

from infx_actions.core.yaml_loader import load_yaml

ENTRIES_FILE = Path(__file__).with_name("rules.yaml")


@dataclass(frozen=True, slots=True)
class RuleEntry:
    rule: str
    section: str
    level: str
    means: str
    remedy: str
    cannot_see: str = ""
    # A page of the manual, from docs/.
    see: str = ""

    def paragraphs(self) -> dict[str, str]:
        """What follows the meaning, by heading."""
        texts = {"Remedy": self.remedy, "The rule cannot see": self.cannot_see}
        return {heading: text for heading, text in texts.items() if text}

    def to_json(self) -> dict[str, str]:
        return {
            "rule": self.rule,
            "level": self.level,
            "means": self.means,
            "remedy": self.remedy,
            "cannot-see": self.cannot_see,
            "see": self.see and f"docs/{self.see}",
        }


def rule_entries() -> list[RuleEntry]:
    sections = load_yaml(ENTRIES_FILE.read_bytes(), ENTRIES_FILE.name).data
    return [
        RuleEntry(rule, section, **{key.replace("-", "_"): text for key, text in fields.items()})
        for section, entries in sections.items()
        for rule, fields in entries.items()
    ]
