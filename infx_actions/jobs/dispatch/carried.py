"""What `infx carry find` tells `infx dispatch jobs`: each job's key, and which need not run."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from infx_actions.core.files import read_json
from infx_actions.core.schemas import check_shape
from infx_actions.core.text import listing, plural


@dataclass(frozen=True, slots=True)
class CarriedArtifact:
    id: int
    # Its name in the run that it is copied to.
    name: str
    # As in `dispatch.artifacts`.
    kind: str
    # It also holds the files of other jobs, which shared the server.
    shared: bool = False


@dataclass(frozen=True, slots=True)
class JobOrigin:
    """The job that really measured a carried result."""

    run_id: int
    commit: str
    # As GitHub writes times.
    finished: str
    seconds: int
    artifacts: tuple[CarriedArtifact, ...]

    def __str__(self) -> str:
        return f"run {self.run_id} (commit {self.commit[:12]}, {self.finished[:10]})"

    def to_json(self) -> dict[str, Any]:
        return {
            "run-id": self.run_id,
            "commit": self.commit,
            "finished": self.finished,
            "seconds": self.seconds,
            "artifacts": [asdict(artifact) for artifact in self.artifacts],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "JobOrigin":
        artifacts = tuple(
            CarriedArtifact(each["id"], each["name"], each["kind"], each.get("shared", False))
            for each in data["artifacts"]
        )
        return cls(data["run-id"], data["commit"], data["finished"], data["seconds"], artifacts)


def origins_sentence(origins: Collection[JobOrigin]) -> str:
    counts = Counter(map(str, origins))
    sources = listing((f"{count} from {origin}" for origin, count in counts.items()), 5)
    return f"Carried over, not measured again: {plural(len(origins), 'job')}; {sources}."


@dataclass(frozen=True, slots=True)
class CarryOver:
    """Each job's key, and the origin of each carried job, by the job's id."""

    keys: Mapping[str, str] = field(default_factory=dict)
    origins: Mapping[str, JobOrigin] = field(default_factory=dict)
    # The runs of earlier commits that are still at them.
    awaited: Mapping[str, int] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        origins = {job_id: origin.to_json() for job_id, origin in self.origins.items()}
        return {"keys": dict(self.keys), "origins": origins, "awaited": dict(self.awaited)}


def read_carry_over(path: Path) -> CarryOver:
    data = read_json(path)
    check_shape("jobs#carry-over", data, str(path), "This file is written by `infx carry find`.")
    origins = {job_id: JobOrigin.from_json(origin) for job_id, origin in data["origins"].items()}
    return CarryOver(data["keys"], origins, data.get("awaited", {}))
