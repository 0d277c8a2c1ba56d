"""What a resolution means for the workflow that asked: reuse, sweep or fail."""

from collections.abc import Sequence
from dataclasses import dataclass

from infx_actions.gate.labels import SweepKind
from infx_actions.github.comments import Comment
from infx_actions.reuse.replies import Reply
from infx_actions.reuse.resolution import Resolution
from infx_actions.reuse.run_check import forbidden_modifiers
from infx_actions.reuse.settings import ReuseSettings
from infx_actions.reuse.syntax import LONG_NAME

CHECK_AGAIN = "Edit the comment to have it checked again."


@dataclass(frozen=True, slots=True)
class NextStep:
    resolution: Resolution
    fails: bool = False
    # The sweep goes ahead although there is a request.
    sweeps: bool = False
    # The request will be unmet even if that sweep passes.
    blocks_merge: bool = False
    # A sentence that the resolution alone does not say.
    advice: str = ""
    reply: Reply | None = None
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
            "blocks-merge": self.blocks_merge or self.fails,
        }


def without_request(resolution: Resolution, settings: ReuseSettings, *, swept: bool) -> NextStep:
    """A pull request hears what its merge would cost."""
    fails = settings.without_request == "fail"
    cost = "a merge that plans jobs fails" if fails else "the merge sweeps again"
    advice = f"Once a sweep has passed, comment `{LONG_NAME}`. Without that {cost}."
    return NextStep(resolution, advice=advice if swept or fails else "")


def for_comment(resolution: Resolution) -> NextStep:
    """A comment starts no check, so the required one may now be wrong either way."""
    if resolution.unmet:
        advice = f"Until the request can be met or is deleted, a merge would fail. {CHECK_AGAIN}"
        return NextStep(resolution, fails=True, advice=advice)
    source = resolution.source
    if source and source.complete and source.run.conclusion == "success":
        return NextStep(resolution)
    return NextStep(resolution, advice="If the required check is red, remove the sweep label.")


def for_pull_request(
    resolution: Resolution, kind: SweepKind, *, swept: bool, by_label: bool
) -> NextStep:
    """`swept` is what the gate would do without the request. Only a label can overrule one."""
    complete = resolution.usable and resolution.source and resolution.source.complete
    bad_pin = resolution.unmet and resolution.pinned
    # No sweep of this commit can meet these requests, so none is started for them.
    hopeless = bad_pin or resolution.behind
    if swept and (forbidden_modifiers(kind) or (by_label and not complete and not hopeless)):
        return _sweeping(resolution, kind)
    advice = f"To sweep instead, comment `{LONG_NAME}` with no run, then add the sweep label again."
    return NextStep(resolution, fails=resolution.unmet, advice=advice if bad_pin else "")


def _sweeping(resolution: Resolution, kind: SweepKind) -> NextStep:
    blocks = resolution.unmet and bool(forbidden_modifiers(kind) or kind.trim_conc)
    if blocks:
        effect = "Such a sweep cannot meet the request, so the required check and a merge fail."
    elif resolution.pinned:
        effect = f"The pinned run stays in force until someone comments `{LONG_NAME}`."
    else:
        effect = "If it passes, it meets the request."
    advice = f"A label asks for a sweep, so one is running. {effect}"
    return NextStep(resolution, sweeps=True, blocks_merge=blocks, advice=advice)


def for_merge(resolution: Resolution, settings: ReuseSettings) -> NextStep:
    """For a push that plans jobs."""
    if resolution.usable or not (resolution.requested or settings.without_request == "fail"):
        return NextStep(resolution)
    cause = "" if resolution.requested else "`reuse.without-request` is `fail`. "
    advice = (
        f"{cause}Nothing is swept or ingested. To ingest a run of the pull request, start the "
        "workflow `Ingest Again`; to sweep, append a new changelog entry."
    )
    return NextStep(resolution, fails=True, advice=advice)
