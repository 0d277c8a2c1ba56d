"""A run's artifacts as GitHub lists them, and their archives."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from infx_actions.github.client import DOWNLOAD_BYTES, GitHub
from infx_actions.github.events import Payload


@dataclass(frozen=True, slots=True)
class Artifact:
    id: int
    name: str
    size: int
    expired: bool
    created: str
    expires: str

    @classmethod
    def from_json(cls, data: Any) -> "Artifact":
        artifact = Payload(data, "GitHub's artifact")
        return cls(
            artifact.need("id", int),
            artifact.text("name"),
            artifact.get("size_in_bytes", int, 0),
            artifact.get("expired", bool, False),
            artifact.text("created_at"),
            artifact.text("expires_at"),
        )


def every_artifact(github: GitHub, run_id: int, **query: str) -> list[Artifact]:
    """Those of every attempt of the run. With `name=`, GitHub lists only those of that name."""
    listed = github.pages(f"actions/runs/{run_id}/artifacts", "artifacts", **query)
    return [Artifact.from_json(data) for data in listed]


def run_artifacts(github: GitHub, run_id: int, **query: str) -> dict[str, Artifact]:
    """The run's newest artifact of each name."""
    return newest_by_name(every_artifact(github, run_id, **query))


def newest_by_name(artifacts: Iterable[Artifact]) -> dict[str, Artifact]:
    return {a.name: a for a in sorted(artifacts, key=lambda a: (a.created, a.id))}


def count_artifacts(github: GitHub, run_id: int) -> int:
    return int(github.get(f"actions/runs/{run_id}/artifacts", per_page=1)["total_count"])


def download_archive(github: GitHub, artifact_id: int, most: int = DOWNLOAD_BYTES) -> bytes:
    return github.download(f"actions/artifacts/{artifact_id}/zip", most)
