"""What a rule has to say: findings, and notes on what it saw and could not see."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from infx_actions.core.findings import Finding


class Note(NamedTuple):
    """A rule's remark on what it verified, or could not see.

    Silence must not read as a pass, so a rule says what it verified and what it could not.

    `unseen`: only a person can tell. `no-reference`: the rule had nothing to check against.
    """

    rule: str
    kind: Literal["verified", "unseen", "no-reference"]
    text: str


Remark = Finding | Note


def findings_in(remarks: Iterable[Remark]) -> list[Finding]:
    return list(dict.fromkeys(remark for remark in remarks if isinstance(remark, Finding)))


def notes_in(remarks: Iterable[Remark]) -> list[Note]:
    return list(dict.fromkeys(remark for remark in remarks if isinstance(remark, Note)))
