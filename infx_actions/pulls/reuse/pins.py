"""The gaps that a pin accepts: those that its run had when the pin was given.

The first reply to a pin records them in a hidden line, since nothing else remembers them.
"""

import re
from typing import NamedTuple

from infx_actions.github.comments import Comment
from infx_actions.planning.rows import digest

_LINE = re.compile(r"(?m)^<!-- infx-reuse-pin given=(\w+) gaps=([\w,]*) -->\r?$")


class AcceptedGaps(NamedTuple):
    # Names the comment as it was. To edit it is to give the pin anew.
    given: str
    gaps: frozenset[str]

    @property
    def line(self) -> str:
        return f"<!-- infx-reuse-pin given={self.given} gaps={','.join(sorted(self.gaps))} -->"


def short_id(*parts: object) -> str:
    return digest(list(parts))[:12]


def version_of(request: Comment) -> str:
    return short_id(request.body, request.edited)


def recorded_in(reply: Comment | None) -> AcceptedGaps | None:
    found = _LINE.search(reply.body) if reply else None
    return AcceptedGaps(found[1], frozenset(filter(None, found[2].split(",")))) if found else None
