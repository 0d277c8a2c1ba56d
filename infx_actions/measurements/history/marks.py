"""What was said of a recorded run afterwards. A mark is a new file, so no run is ever rewritten."""

import hashlib
import json
from typing import Literal, NamedTuple

from infx_actions.core.files import parse_json
from infx_actions.core.schemas import check_shape

FOLDER = "marks"
# A withdrawn run is not read. An accepted one is the new level of its points.
MarkKind = Literal["withdrawn", "accepted"]


class Mark(NamedTuple):
    kind: MarkKind
    # The run's files. Rows that are recorded for it later are not marked.
    files: tuple[str, ...]
    reason: str = ""

    def encode(self) -> dict[str, bytes]:
        """Its path on the branch, with its content."""
        data = {"version": 1, "mark": self.kind, "files": self.files, "reason": self.reason}
        content = f"{json.dumps(data)}\n".encode()
        return {f"{FOLDER}/{self.kind}-{hashlib.sha256(content).hexdigest()[:12]}.json": content}

    @classmethod
    def decode(cls, content: bytes, name: str) -> "Mark":
        data = parse_json(content, name)
        check_shape("history-mark", data, name, "It is not used. Restore it from the branch's log.")
        return cls(data["mark"], tuple(data["files"]), data["reason"])
