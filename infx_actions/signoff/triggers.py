"""From an event or a request by hand to what there is to do."""

from dataclasses import dataclass, replace

from infx_actions.core.errors import InfxError, UsageError
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload
from infx_actions.reuse.request import writers
from infx_actions.signoff.checklist import is_signoff
from infx_actions.signoff.signoffs import (
    EVENTS,
    INLINE,
    REVIEW,
    Posting,
    parse_address,
    postings,
)


@dataclass(frozen=True, slots=True)
class Trigger:
    number: int = 0
    signoff: Posting | None = None
    # A person asked for it, so the pull request's state does not matter.
    by_hand: bool = False
    # The pull request has a new commit, which no verdict covers.
    new_commit: str = ""
    # Verdicts whose key starts with one of these are withdrawn, unless it is among `standing`.
    doubted: tuple[str, ...] = ()
    standing: tuple[str, ...] = ()
    # Why there is no sign-off to verify.
    reason: str = ""


def from_event(github: GitHub, name: str, event: Payload, phrase: str) -> Trigger:
    if name in EVENTS:
        return _from_comment(name, event, phrase)
    if name == "workflow_run":
        return _from_relay(github, event, phrase)
    if name == "workflow_dispatch":
        inputs = event.get("inputs", dict, {})
        url = str(inputs.get("comment_url") or inputs.get("comment-url") or "")
        number = str(inputs.get("pr-number") or "").strip()
        if number and not (number.isascii() and number.isdecimal() and len(number) < 11):
            raise UsageError("`pr-number` is a pull request's number. Give only its digits.")
        return by_hand(github, url, int(number or 0), phrase)
    if name in ("pull_request", "pull_request_target"):
        number = event.need("pull_request.number", int)
        if event.text("action") not in ("opened", "synchronize"):
            return Trigger(reason="The pull request has no new commit.")
        return Trigger(number, new_commit=event.need("pull_request.head.sha", str))
    return Trigger(reason=f"A `{name}` event holds no sign-off.")


def by_hand(github: GitHub, url: str, number: int, phrase: str) -> Trigger:
    """The comment at `url`, or else the pull request's newest sign-off by someone who may write."""
    if url:
        address = parse_address(url, github.repository)
        if number not in (0, address.number):
            raise UsageError(f"That comment is on pull request {address.number}. Give only one.")
        number, key = address.number, f"{address.kind}{address.id}"
        found = [p for p in postings(github, number, address.kind) if p.key == key]
        if not found:
            raise InfxError(f"Pull request {number} has no comment `{key}`. Check the address.")
    elif number:
        may_sign = writers(github)
        signed = (p for p in postings(github, number) if is_signoff(p.body, phrase))
        found = [posting for posting in signed if not posting.is_bot and may_sign(posting.author)]
    else:
        raise UsageError("Give a comment's address, --pr-number, or --event-name and --event-path.")
    if not (found and is_signoff(found[-1].body, phrase)):
        raise InfxError(f"No sign-off was found. Post one with a line that starts `{phrase}`.")
    return Trigger(number, found[-1], by_hand=True)


def _from_comment(name: str, event: Payload, phrase: str) -> Trigger:
    kind, holder, subject = EVENTS[name]
    if subject == "issue" and event.get("issue.pull_request", dict) is None:
        return Trigger(reason="The comment is not on a pull request.")
    number, action = event.need(f"{subject}.number", int), event.text("action")
    posting = Posting.from_json(kind, event.need(holder, dict), event.source)
    if action != "deleted" and is_signoff(posting.body, phrase):
        sender = event.text("sender.login")
        is_other = action == "edited" and sender.lower() not in ("", posting.author.lower())
        return Trigger(number, replace(posting, editor=sender if is_other else ""))
    earlier = event.text("changes.body.from") or event.text(f"{holder}.body")
    if is_signoff(earlier, phrase):
        return Trigger(number, doubted=(f"{posting.key} ",), reason="The sign-off was withdrawn.")
    return Trigger(reason="The comment is no sign-off: no line of its own starts with the phrase.")


def _from_relay(github: GitHub, event: Payload, phrase: str) -> Trigger:
    """The relay ran the pull request's own workflow, so only what GitHub says of it is used."""
    run = Payload(event.need("workflow_run", dict), event.source)
    if run.text("event") not in ("pull_request_review", "pull_request_review_comment"):
        return Trigger(reason="The run was not started by a review.")
    owner = run.text("head_repository.full_name").partition("/")[0]
    numbers = [
        pull["number"]
        for pull in github.pages("pulls", state="open", head=f"{owner}:{run.text('head_branch')}")
        if pull["base"]["ref"] == (event.text("repository.default_branch") or pull["base"]["ref"])
    ]
    if not numbers:
        return Trigger(reason="The review is on no open pull request for the default branch.")
    signed = [p for p in postings(github, numbers[0], REVIEW, INLINE) if is_signoff(p.body, phrase)]
    own = [p for p in signed if p.author.lower() == run.text("actor.login").lower()]
    return Trigger(
        numbers[0],
        own[-1] if own else None,
        doubted=(REVIEW, INLINE),
        standing=tuple(posting.key for posting in signed),
        reason="The reviewer has posted no sign-off.",
    )
