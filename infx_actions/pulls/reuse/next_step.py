"""What a choice means for the workflow that asked: reuse, sweep or fail."""

from collections.abc import Sequence
from dataclasses import dataclass

from infx_actions.github.comments import Comment
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.pulls.reuse.choice import RunChoice
from infx_actions.pulls.reuse.replies import Reply
from infx_actions.pulls.reuse.run_check import forbidden_modifiers
from infx_actions.pulls.reuse.settings import ReuseSettings
from infx_actions.pulls.reuse.syntax import LONG_NAME

CHECK_AGAIN = "Edit the comment to have it checked again."


@dataclass(frozen=True, slots=True)
class NextStep:
    choice: RunChoice
    fails: bool = False
    # The sweep goes ahead although there is a request.
    sweeps: bool = False
    # A sentence that the choice alone does not say.
    advice: str = ""
    reply: Reply | None = None
    # The conversation that the answer belongs in.
    comments: Sequence[Comment] = ()

    @property
    def reused_run_id(self) -> int | None:
        source = self.choice.source
        return source.run.id if source and self.choice.usable and not self.sweeps else None

    def outputs(self) -> dict[str, object]:
        choice = self.choice
        return {
            "requested": choice.requested,
            "usable": choice.usable,
            **choice.outputs(),
            **({"skip-pr-sweep": "false"} if self.sweeps else {}),
            "reused-run-id": str(self.reused_run_id or ""),
        }


def without_request(choice: RunChoice, settings: ReuseSettings, *, swept: bool) -> NextStep:
    """A pull request hears what its merge would cost."""
    fails = settings.without_request == "fail"
    cost = "a merge that plans jobs fails" if fails else "the merge sweeps again"
    advice = f"Once a sweep has passed, comment `{LONG_NAME}`. Without that {cost}."
    return NextStep(choice, advice=advice if swept or fails else "")


def for_comment(choice: RunChoice) -> NextStep:
    if choice.unmet:
        advice = (
            f"A merge would fail until a run can be reused or the request is deleted. {CHECK_AGAIN}"
        )
        return NextStep(choice, fails=True, advice=advice)
    return NextStep(choice)


def for_pull_request(
    choice: RunChoice, kind: SweepKind, *, swept: bool, by_label: bool
) -> NextStep:
    """What a pull request's workflow does about a request for reuse.

    `swept` is what the gate would do without the request. Only a label can overrule one.
    """
    complete = choice.usable and choice.source and choice.source.complete
    bad_pin = choice.unmet and choice.pinned
    # No sweep of this commit can meet these requests, so none is started for them.
    hopeless = bad_pin or choice.behind
    if swept and (forbidden_modifiers(kind) or (by_label and not complete and not hopeless)):
        return _sweeping(choice, kind)
    advice = f"To sweep instead, comment `{LONG_NAME}` with no run, then add the sweep label again."
    return NextStep(choice, fails=choice.unmet, advice=advice if bad_pin else "")


def _sweeping(choice: RunChoice, kind: SweepKind) -> NextStep:
    if choice.unmet and (forbidden_modifiers(kind) or kind.trim_conc):
        effect = "This kind of sweep cannot be reused, so the required check and a merge will fail."
    elif choice.pinned:
        effect = f"Reuse keeps to the pinned run until someone comments `{LONG_NAME}`."
    else:
        effect = "If it passes, it will be reused."
    advice = f"A label asks for a sweep, so one is running. {effect}"
    return NextStep(choice, sweeps=True, advice=advice)


def for_merge(choice: RunChoice, settings: ReuseSettings) -> NextStep:
    """What the workflow of a push that plans jobs does about a request for reuse."""
    if choice.usable or not (choice.requested or settings.without_request == "fail"):
        return NextStep(choice)
    cause = "" if choice.requested else "`reuse.without-request` is `fail`. "
    advice = (
        f"{cause}Nothing is swept or ingested. To ingest a run of the pull request, start the "
        "workflow `Ingest Again`; to sweep, append a new changelog entry."
    )
    return NextStep(choice, fails=True, advice=advice)
