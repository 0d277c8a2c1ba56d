"""Event payloads, and the pull request in one."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_json

# GitHub's own cap on a payload is 25 MB.
EVENT_BYTES = 32 * 1024 * 1024


def is_sha(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", text))


@dataclass(frozen=True, slots=True)
class Payload:
    """JSON from GitHub. A value of the wrong type is an error that names its place."""

    data: Any
    source: str

    def get(self, path: str, kind: type, default: Any = None) -> Any:
        """The value at a dotted path, or `default` if it is absent or null."""
        value = self.data
        for step in path.split("."):
            if not isinstance(value, dict):
                raise self.fault(f"`{path}` does not stand in an object.")
            if (value := value.get(step)) is None:
                return default
        if type(value) is not kind:
            raise self.fault(f"`{path}` is {type(value).__name__}, not {kind.__name__}.")
        return value

    def text(self, path: str) -> str:
        return str(self.get(path, str, ""))

    def need(self, path: str, kind: type) -> Any:
        if (value := self.get(path, kind)) is None:
            raise self.fault(f"`{path}` is missing.")
        return value

    def fault(self, cause: str) -> InputError:
        remedy = "Give the payload as GitHub sent it, with the name of its event."
        return InputError.at("event", self.source, 1, f"{cause} {remedy}")


def read_event(path: Path) -> Payload:
    return Payload(read_json(path, most=EVENT_BYTES), str(path))


@dataclass(frozen=True, slots=True)
class PullRequest:
    number: int
    is_open: bool
    draft: bool
    from_fork: bool
    labels: tuple[str, ...]
    head_sha: str
    base_sha: str
    base_branch: str
    merge_sha: str

    @classmethod
    def from_event(cls, event: Payload) -> "PullRequest":
        data = {"number": event.get("number", int), **event.need("pull_request", dict)}
        return cls.from_json(Payload(data, event.source), event.text("repository.full_name"))

    @classmethod
    def from_json(cls, pull: Payload, repository: str = "") -> "PullRequest":
        home = pull.text("base.repo.full_name") or repository
        origin = pull.text("head.repo.full_name")
        # `fork` is also true of every branch in a repository that is itself a fork, so names
        # decide where there are any. A deleted fork leaves neither, and stays a fork.
        named = bool(home and origin)
        labels = [Payload(label, pull.source) for label in pull.get("labels", list, [])]
        return cls(
            number=pull.need("number", int),
            is_open=pull.text("state") != "closed",
            draft=pull.get("draft", bool, False),
            from_fork=(
                home.lower() != origin.lower() if named else pull.get("head.repo.fork", bool, True)
            ),
            labels=tuple(label.need("name", str) for label in labels),
            head_sha=pull.text("head.sha"),
            base_sha=pull.text("base.sha"),
            base_branch=pull.text("base.ref"),
            merge_sha=pull.text("merge_commit_sha"),
        )
