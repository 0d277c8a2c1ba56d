"""The answer to a request, and InferenceX's outputs for it."""

from dataclasses import dataclass
from typing import Any

from infx_actions.core.text import plural
from infx_actions.jobs.dispatch.carried import origins_sentence
from infx_actions.pulls.reuse.coverage import RunCoverage
from infx_actions.pulls.reuse.drift import Drift
from infx_actions.pulls.reuse.pins import AcceptedGaps, short_id
from infx_actions.sweeps.stored.artifacts import Contents
from infx_actions.sweeps.stored.runs import Run


@dataclass(frozen=True, slots=True)
class Source:
    """A run with results, compared with the plan being merged."""

    run: Run
    # The pull request's commit that it swept.
    head_sha: str
    contents: Contents
    coverage: RunCoverage
    # None if its commit is gone, so that files could not be compared. That is a gap.
    drift: Drift | None
    trimmed: bool
    notes: tuple[str, ...]
    # False for the run of another pull request, which only a pin can name.
    is_own: bool

    @property
    def complete(self) -> bool:
        return not (self.trimmed or self.coverage.gaps or not self.drift or self.drift.edited)

    @property
    def gap_ids(self) -> frozenset[str]:
        """A name for each gap. It changes if the point or the file is changed once more."""
        points = ((p.kind, p.point.key, p.point.fingerprint) for p in self.coverage.gaps)
        edits = self.drift.edited.items() if self.drift else [("not compared",)]
        return frozenset(short_id(*gap) for gap in (*points, *edits))

    def sentences(self) -> str:
        edited = len(self.drift.edited) if self.drift else 0
        parts = [self.coverage.sentence()]
        if self.contents.origins:
            parts.append(origins_sentence(self.contents.origins.values()))
        if self.trimmed:
            parts.append("It was trimmed to the lowest concurrencies.")
        if edited:
            files = plural(edited, "file")
            parts.append(f"The pull request has since edited {files} that its jobs read.")
        if not self.drift:
            parts.append(
                "Its commit cannot be fetched, so launchers and recipes were not compared."
            )
        return " ".join(parts)


@dataclass(frozen=True, slots=True)
class RunChoice:
    requested: bool
    usable: bool
    reason: str
    pr_number: int | None = None
    merged: bool = False
    pinned: bool = False
    # The run to use or, if none is usable, the nearest to it.
    source: Source | None = None
    # Newer runs that would not do, a sentence each.
    passed_over: tuple[str, ...] = ()
    # The base has changed what the merge would plan, so no sweep of this commit can be complete.
    behind: bool = False
    accepted: AcceptedGaps | None = None

    @property
    def unmet(self) -> bool:
        return self.requested and not self.usable

    def outputs(self) -> dict[str, str]:
        source = self.source if self.usable else None
        facts = {
            "run-id": source and source.run.id,
            "run-attempt": source and source.run.attempt,
            "run-url": source and source.run.url,
            "pr-number": source and self.pr_number,
            "head-sha": source and source.head_sha,
        }
        return {
            "reuse-enabled": str(self.usable and self.merged).lower(),
            "skip-pr-sweep": str(self.usable and not self.merged).lower(),
            **{f"reuse-source-{name}": str(value or "") for name, value in facts.items()},
            "reuse-reason": self.reason,
        }

    def to_json(self) -> dict[str, Any]:
        source = self.source
        drift = source and source.drift
        coverage = source and {
            "run-id": source.run.id,
            "complete": source.complete,
            "trimmed": source.trimmed,
            **source.coverage.to_json(),
            "edited-files": drift and list(drift.edited),
            "other-changed-files": drift and list(drift.others),
        }
        return {
            "requested": self.requested,
            "usable": self.usable,
            "pinned": self.pinned,
            **self.outputs(),
            "coverage": coverage,
            "notes": [*(source.notes if source else ()), *self.passed_over],
        }
