"""The result of each check, the verdict that follows from them, and its comment."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from infx_actions.core.text import listing, markdown_message, plural, shorten

# PASS: code verified it. ATTESTED: it needs judgement, and the signer vouches for it.
Status = Literal["FAIL", "WARN", "ATTESTED", "PASS", "N/A"]
ICONS: dict[Status, str] = {"FAIL": "❌", "WARN": "⚠️", "ATTESTED": "✍️", "PASS": "✅", "N/A": "➖"}
NAMES = (
    "CODEOWNER",
    "Passing sweep",
    "Evals",
    "Upstream recipe",
    "Reuse command",
    "Latest checklist",
    "Upstream images / engine-first",
    "Deprecated models",
    "No architecture hacks",
    "Chat template",
    "No engine patches",
    "Agentic golden AL",
    "Append-only",
    "Draft as shipped",
    "Pareto coverage",
    "PR description",
    "NVIDIA overview",
    "Metrics",
    "Recipe consistency",
)
_MARKER_START = "<!-- codeowner-signoff-verify signoff="
WITHDRAWN = "This sign-off was withdrawn, so its verdict no longer holds."
_HEADERS = {
    "PASS": "## ✅✅✅ **Verdict: PASS** ✅✅✅",
    "WARN": "## ⚠️ **Verdict: WARN** ⚠️",
    "REJECTED": "## ❌❌❌ **REJECTED** ❌❌❌",
}
_REASON_CHARACTERS = 900
_STATUS_CHARACTERS = 140


class Result(NamedTuple):
    status: Status
    reason: str
    # An address that GitHub gave us.
    link: str = ""
    # A warning that an admin has accepted.
    bypassed: bool = False
    # The comment does not list a check that the settings leave out.
    is_shown: bool = True


def gravest(results: Iterable[Result]) -> Result:
    """One result for several, with the reasons of all that are as grave."""
    ordered = sorted(results, key=lambda result: list(ICONS).index(result.status))
    reasons = dict.fromkeys(r.reason for r in ordered if r.status == ordered[0].status)
    return ordered[0]._replace(reason=" ".join(reasons))


def some(sentences: Iterable[str], most: int = 3) -> str:
    """The first few sentences, and a count of the rest."""
    distinct = list(dict.fromkeys(sentences))
    rest = [f"And {len(distinct) - most:,} more."] if len(distinct) > most else []
    return " ".join([*distinct[:most], *rest])


def marker(key: str) -> str:
    return f"{_MARKER_START}{key} -->"


def marked_key(body: str) -> str:
    """The sign-off that a comment is the verdict of; empty if it is none."""
    found = re.match(rf"{_MARKER_START}(\S+) -->", body)
    return found[1] if found else ""


@dataclass(frozen=True, slots=True)
class Verdict:
    signer: str
    commit: str
    # The pull request's head, which may have moved on.
    head: str
    # By check number.
    results: tuple[Result, ...]

    def having(self, *statuses: Status) -> list[int]:
        return [n for s in statuses for n, result in enumerate(self.results) if result.status == s]

    @property
    def outcome(self) -> str:
        return "REJECTED" if self.having("FAIL") else "WARN" if self.having("WARN") else "PASS"

    def state(self, on_warning: str) -> str:
        """The commit status."""
        if self.having("FAIL"):
            return "failure"
        is_clear = all(self.results[number].bypassed for number in self.having("WARN"))
        return "success" if is_clear else on_warning

    @property
    def summary(self) -> str:
        if numbers := self.having("FAIL") or self.having("WARN"):
            rest = f"see {'checks' if numbers[1:] else 'check'} {listing(numbers, len(NAMES))}"
        else:
            verified, attested = len(self.having("PASS")), len(self.having("ATTESTED"))
            rest = f"{plural(verified, 'check')} verified, {attested} attested by {self.signer}"
        return shorten(f"{self.outcome}: {rest}.", _STATUS_CHARACTERS)

    def markdown(self) -> str:
        parts = [_HEADERS[self.outcome]]
        if failed := self.having("FAIL"):
            mention = f"@{self.signer} " if re.fullmatch(r"[\w-]+", self.signer) else ""
            parts.append(
                f"{mention}— blocked by {listing(f'Check {number}' for number in failed)}. "
                "Put that right, then edit this sign-off or post a new one."
            )
        parts += map(self._row, self.having("FAIL", "WARN"))
        if 14 in self.having("WARN") and not self.results[14].bypassed:
            parts.append("Pareto coverage needs a core maintainer's review before this is merged.")
        if attested := self.having("ATTESTED"):
            parts.append(
                "**Attested by the signer.** These need judgement; code cannot verify them."
            )
            parts += map(self._row, attested)
        if rest := sorted(n for n in self.having("PASS", "N/A") if self.results[n].is_shown):
            parts.append("<details>\n<summary>Passed and not applicable checks</summary>")
            parts += [*map(self._row, rest), "</details>"]
        if self.head != self.commit:
            parts.append(
                f"The pull request has moved to `{self.head}`, which needs a new sign-off."
            )
        return "\n\n".join([*parts, f"Assessed commit: `{self.commit}`."])

    def to_json(self) -> dict[str, Any]:
        checks = [
            {"check": n, "name": NAMES[n], "status": result.status, "reason": result.reason}
            for n, result in enumerate(self.results)
        ]
        return {"signer": self.signer, "commit": self.commit, "checks": checks}

    def _row(self, number: int) -> str:
        status, reason, link, *_ = self.results[number]
        # A file's name need not be UTF-8, and a comment must.
        reason = shorten(reason, _REASON_CHARACTERS).encode(errors="replace").decode()
        text = markdown_message(reason)
        address = f" <{link}>" if re.fullmatch(r"https?://[^\s<>]+", link) else ""
        return f"{ICONS[status]} Check {number} ({NAMES[number]}): {status} — {text}{address}"
