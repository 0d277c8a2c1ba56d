"""What a resolution means for the workflow that asked: reuse, sweep or fail."""

from collections.abc import Sequence
from dataclasses import dataclass

from infx_actions.github.comments import Comment
from infx_actions.reuse.replies import Answer
from infx_actions.reuse.resolution import Resolution
from infx_actions.reuse.settings import ReuseSettings
from infx_actions.reuse.syntax import LONG_NAME


@dataclass(frozen=True, slots=True)
class Outcome:
    resolution: Resolution
    fails: bool = False
    # The sweep goes ahead although there is a request.
    sweeps: bool = False
    # A sentence that the resolution alone does not say.
    advice: str = ""
    answer: Answer | None = None
    # The conversation that the answer belongs in.
    comments: Sequence[Comment] = ()

    @property
    def reused_run_id(self) -> int | None:
        source = self.resolution.source
        return source.run.id if source and self.resolution.usable and not self.sweeps else None

    def outputs(self) -> dict[str, object]:
        resolution = self.resolution
        return {
            "requested": resolution.requested,
            "usable": resolution.usable,
            **resolution.outputs(),
            **({"skip-pr-sweep": "false"} if self.sweeps else {}),
            "reused-run-id": str(self.reused_run_id or ""),
        }


def without_request(resolution: Resolution, settings: ReuseSettings, *, swept: bool) -> Outcome:
    """A pull request that is being swept hears what its merge would cost."""
    cost = "sweeps again" if settings.without_request == "sweep" else "fails"
    advice = f"Once the sweep has passed, comment `{LONG_NAME}`. Without that the merge {cost}."
    return Outcome(resolution, advice=advice if swept else "")


def for_pull_request(
    resolution: Resolution, *, swept: bool, by_label: bool, barred: bool
) -> Outcome:
    """`swept` is what the gate would do without the request. Only a label can overrule one."""
    complete = resolution.usable and resolution.source and resolution.source.complete
    # No new sweep can mend a pin on a useless run, and a green check would hide that.
    doomed = resolution.unmet and resolution.pinned
    if swept and (barred or (by_label and not complete and not doomed)):
        advice = "A label asks for a sweep, so one is running."
        if barred:
            advice += " A merge would fail while both the label and the request stand."
        elif resolution.pinned:
            advice += f" The pinned run stays in force until someone comments `{LONG_NAME}`."
        else:
            advice += " If it passes, it meets the request."
        return Outcome(resolution, sweeps=True, advice=advice)
    advice = f"To sweep instead, comment `{LONG_NAME}` with no run, then add the sweep label again."
    return Outcome(resolution, fails=resolution.unmet, advice=advice if doomed else "")


def for_merge(resolution: Resolution, settings: ReuseSettings) -> Outcome:
    """For a push that plans jobs."""
    if resolution.usable or not (resolution.requested or settings.without_request == "fail"):
        return Outcome(resolution)
    cause = "" if resolution.requested else "`reuse.without-request` is `fail`. "
    advice = (
        f"{cause}Nothing is swept or ingested. To ingest a run of the pull request, start the "
        "workflow `Ingest Again`; to sweep, append a new changelog entry."
    )
    return Outcome(resolution, fails=True, advice=advice)
