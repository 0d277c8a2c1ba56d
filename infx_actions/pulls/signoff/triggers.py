"""From an event or a request by hand to what there is to do."""

from dataclasses import dataclass, replace

from infx_actions.core.errors import InfxError, UsageError
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload
from infx_actions.github.permissions import permission_of
from infx_actions.pulls.reuse.syntax import parse_command
from infx_actions.pulls.signoff.checklist import is_signoff
from infx_actions.pulls.signoff.lookups import asks_bypass
from infx_actions.pulls.signoff.settings import SignoffSettings
from infx_actions.pulls.signoff.signoffs import (
    CONVERSATION,
    EVENTS,
    Posting,
    find_posting,
    parse_address,
    standing_signoffs,
)


@dataclass(frozen=True, slots=True)
class Trigger:
    number: int = 0
    signoff: Posting | None = None
    # A person asked for it, so the pull request's state does not matter.
    by_hand: bool = False
    # A sign-off is gone; or, after a relayed review, only may be.
    withdrawn: bool = False
    maybe_withdrawn: bool = False
    # A command that a verdict depends on has come or gone.
    new_evidence: bool = False
    # A run of the sweep has begun or ended, so the head may be new and so may its results.
    renewal: bool = False
    # Why there is no sign-off to verify.
    reason: str = ""


def from_event(github: GitHub, name: str, event: Payload, settings: SignoffSettings) -> Trigger:
    if name in EVENTS:
        return _from_comment(github, name, event, settings)
    if name == "workflow_run":
        return _from_relay(github, event, settings.phrase)
    if name == "workflow_dispatch":
        inputs = event.get("inputs", dict, {})
        number = str(inputs.get("pr-number") or "").strip()
        if number and not (number.isascii() and number.isdecimal() and len(number) < 11):
            raise UsageError("`pr-number` is a pull request's number. Give only its digits.")
        url = str(inputs.get("comment_url") or "").strip()
        return by_hand(github, url, int(number or 0), settings.phrase)
    return Trigger(reason=f"A `{name}` event holds no sign-off.")


def by_hand(github: GitHub, url: str, number: int, phrase: str) -> Trigger:
    """The comment at `url`, or else the pull request's newest sign-off."""
    if url:
        address = parse_address(url, github.repository)
        if number not in (0, address.number):
            raise UsageError(f"That comment is on pull request {address.number}. Give only one.")
        number, key = address.number, f"{address.kind}{address.id}"
        posting = find_posting(github, number, address.kind, key)
        if not posting:
            raise InfxError(f"Pull request {number} has no comment `{key}`. Check the address.")
        if refusal := _refusal(github, posting):
            raise InfxError(f"{refusal} Ask a code owner to sign.")
        found = [posting] if is_signoff(posting.body, phrase) else []
    elif number:
        found = standing_signoffs(github, number, phrase)
    else:
        raise UsageError("Give a comment's address or a pull request's number.")
    if not found:
        raise InfxError(f"No sign-off was found. Post the checklist, which starts `{phrase}`.")
    return Trigger(number, found[-1], by_hand=True)


def _from_comment(github: GitHub, name: str, event: Payload, settings: SignoffSettings) -> Trigger:
    kind, holder, subject = EVENTS[name]
    if subject == "issue" and event.get("issue.pull_request", dict) is None:
        return Trigger(reason="The comment is not on a pull request.")
    number = event.need(f"{subject}.number", int)
    sent = Posting.from_json(kind, event.need(holder, dict), event.source)
    texts = (event.text(f"{holder}.body"), event.text("changes.body.from"))
    signs = any(is_signoff(text, settings.phrase) for text in texts)
    commands = kind == CONVERSATION and any(
        parse_command(text) or asks_bypass(text) for text in texts
    )
    if not (signs or commands):
        return Trigger(reason="The comment is no sign-off.")
    if refusal := _refusal(github, sent):
        return Trigger(reason=refusal)
    if not signs:
        return Trigger(number, new_evidence=True, reason="The head commit has no verdict to renew.")
    # A run may start late, or be run again, so the comment is read as it is now.
    posting = find_posting(github, number, kind, sent.key)
    if not (posting and is_signoff(posting.body, settings.phrase)):
        return Trigger(number, withdrawn=True)
    sender = event.text("sender.login")
    is_other = event.text("action") == "edited" and sender.lower() not in ("", sent.author.lower())
    return Trigger(number, replace(posting, editor=sender if is_other else ""))


def _refusal(github: GitHub, posting: Posting) -> str:
    may_sign = not posting.is_bot and permission_of(github, posting.author).can_write
    return "" if may_sign else f"`{posting.author}` is not a person with write permission."


def _from_relay(github: GitHub, event: Payload, phrase: str) -> Trigger:
    """The relay ran the pull request's own workflow, so only what GitHub says of it is used."""
    run = Payload(event.need("workflow_run", dict), event.source)
    if run.text("event") not in ("pull_request_review", "pull_request_review_comment"):
        return Trigger(reason="The run was not started by a review.")
    number = _reviewed_pull(github, run, event.text("repository.default_branch"))
    if not number:
        return Trigger(reason="The review is on no open pull request for the default branch.")
    reviewer = run.text("actor.login").lower()
    own = [p for p in standing_signoffs(github, number, phrase) if p.author.lower() == reviewer]
    # A later remark must not bring back a sign-off that a comment has since replaced.
    newest = own[-1] if own and not own[-1].key.startswith(CONVERSATION) else None
    return Trigger(number, newest, maybe_withdrawn=True, reason="The review is no sign-off.")


def _reviewed_pull(github: GitHub, run: Payload, default_branch: str) -> int:
    """A fork's run names no pull request, and a push since the review leaves only its branch."""
    pulls = [
        pull
        for pull in github.pages("pulls", state="open")
        if pull["head"]["ref"] == run.text("head_branch")
        and default_branch in ("", pull["base"]["ref"])
    ]
    pulls.sort(key=lambda pull: pull["head"]["sha"] != run.text("head_sha"))
    return int(pulls[0]["number"]) if pulls else 0
