"""The one choice at its three moments: a comment, a push to the pull request, the merge."""

from dataclasses import replace
from functools import cache

from infx_actions.core.errors import OutsideError
from infx_actions.core.text import listing, markdown_message
from infx_actions.github.change import change_from_event
from infx_actions.github.comments import Comment, list_comments
from infx_actions.github.events import Payload
from infx_actions.github.permissions import writers
from infx_actions.github.pulls import Pull, get_pull, parse_pull, pulls_behind
from infx_actions.planning.gate.labels import sweep_labels
from infx_actions.planning.gate.rules import LABEL_ACTIONS
from infx_actions.planning.plan.log_change import changelog_path
from infx_actions.pulls.reuse.choice import RunChoice
from infx_actions.pulls.reuse.finder import UPDATE_FIRST, RunFinder, no_request
from infx_actions.pulls.reuse.next_step import (
    CHECK_AGAIN,
    NextStep,
    for_comment,
    for_merge,
    for_pull_request,
    without_request,
)
from infx_actions.pulls.reuse.replies import Reply
from infx_actions.pulls.reuse.request import Request, find_request
from infx_actions.pulls.reuse.run_check import forbidden_modifiers
from infx_actions.pulls.reuse.settings import reuse_settings
from infx_actions.pulls.reuse.syntax import near_miss, parse_command
from infx_actions.pulls.reuse.target import MergePlan
from infx_actions.pulls.reuse.views import MOST_ROWS_IN_REPLY, as_markdown


class Unanswered(OutsideError):
    """An outside failure, with the answer that tells the comment's author of it."""

    def __init__(self, error: OutsideError, step: NextStep) -> None:
        super().__init__(str(error))
        self.step = step


def on_event(finder: RunFinder, name: str, event: Payload, *, swept: bool) -> NextStep:
    if name == "issue_comment":
        return on_comment(finder, event)
    if name == "pull_request":
        return on_pull_request(finder, event, swept=swept)
    if name == "push" and swept:
        return on_merge(finder)
    return _nothing(f"This `{name}` event reuses nothing.")


def on_comment(finder: RunFinder, event: Payload) -> NextStep:
    number, ident = event.need("issue.number", int), event.need("comment.id", int)
    texts = (event.text("comment.body"), event.text("changes.body.from"))
    ours = reuse_settings(finder.project.settings).comment_authors
    if (
        event.get("issue.pull_request", dict) is None
        or Comment.from_json(event.need("comment", dict)).is_by(ours)
        or not any(parse_command(text) or near_miss(text) for text in texts)
    ):
        return _nothing("The comment does not ask for reuse of a pull request's sweep.")
    # Events can arrive late and out of order, so the comment is read as it is now.
    comments, may_ask = list_comments(finder.github, number), writers(finder.github)
    live = next((comment for comment in comments if comment.id == ident), None)
    request = find_request(comments, may_ask)
    if request and request.comment.id == ident:
        return _on_request(finder, number, request, comments)
    if live and parse_command(live.body):
        why = "A newer command replaces this one."
        if not may_ask(live.author):
            why = "Only someone with write permission can ask for reuse. Ask a maintainer."
    else:
        why = near_miss(live.body) if live else ""
    stands = f"The request by `{request.comment.author}` stands." if request else ""
    reason = f"{why or 'The comment no longer asks for reuse.'} {stands or 'No request stands.'}"
    text = markdown_message(reason)
    reply = Reply(ident, f"❌ {text}", "-1") if why else Reply(ident, text, "")
    return NextStep(RunChoice(False, False, reason, number), reply=reply, comments=comments)


def _on_request(
    finder: RunFinder, number: int, request: Request, comments: list[Comment]
) -> NextStep:
    def unmet(reason: str) -> NextStep:
        choice = RunChoice(True, False, reason, number)
        return _answered(NextStep(choice, fails=True), request, comments)

    try:
        pull = get_pull(finder.github, number)
        if pull.merged:
            return unmet("The pull request is merged already. Start the workflow `Ingest Again`.")
        choice = finder.meet(pull, request)
    except OutsideError as error:
        raise Unanswered(
            error, unmet(f"The request could not be checked. {error} {CHECK_AGAIN}")
        ) from None
    return _answered(for_comment(choice), request, comments)


def on_pull_request(finder: RunFinder, event: Payload, *, swept: bool) -> NextStep:
    github, settings = finder.github, finder.project.settings
    data = {"number": event.get("number", int), **event.need("pull_request", dict)}
    pull = parse_pull(data, github.repository)
    comments = list_comments(github, pull.number)
    request = find_request(comments, writers(github))
    if not request:
        return without_request(no_request(pull.number), reuse_settings(settings), swept=swept)
    kind, clone = sweep_labels(settings).kind(pull.labels), finder.clone
    by_label = event.text("action") in LABEL_ACTIONS

    def target(all_evals: bool = False) -> MergePlan:
        base = change_from_event(clone.git, finder.environ).base
        return clone.target(replace(pull, base_sha=base), all_evals=all_evals)

    choice = finder.meet(pull, request, target)
    if swept and by_label and kind.all_evals and choice.usable:
        # The label asks for more than a merge does. That may start a sweep, but undoes no pin.
        wider = finder.choose(pull, request.pin, lambda: target(all_evals=True))
        choice = replace(wider, accepted=choice.accepted)
    # With no run to compare, nothing has shown yet whether a sweep of this commit would do.
    first_sweep = (
        swept and by_label and not (choice.source or request.pin or forbidden_modifiers(kind))
    )
    if first_sweep and clone.is_behind(pull, clone.target(pull)):
        choice = replace(choice, behind=True, reason=f"No run can be reused. {UPDATE_FIRST}")
    step = for_pull_request(choice, kind, swept=swept, by_label=by_label)
    # An old run that is tried again must not overwrite the answer for a newer commit.
    is_current = get_pull(github, pull.number).head_sha == pull.head_sha
    return _answered(step, request, comments) if is_current else step


def on_merge(finder: RunFinder) -> NextStep:
    github, settings = finder.github, reuse_settings(finder.project.settings)
    clone = finder.clone
    change = change_from_event(clone.git, finder.environ)
    log = changelog_path(finder.project, None)
    # A merge queue lands several pull requests in one push.
    commits = clone.commits_selecting(log, change.base, change.head) or [change.head]
    landed = {sha: pulls_behind(github, sha, clone.subject(sha)) for sha in commits}
    pulls = list({pull.number: pull for found in landed.values() for pull in found}.values())
    may_ask = writers(github)
    threads = [(pull, list_comments(github, pull.number)) for pull in pulls]
    asked = [(p, c, request) for p, c in threads if (request := find_request(c, may_ask))]
    target = cache(lambda: clone.pushed(change.base, change.head))
    if (asked or settings.without_request == "fail") and not target().jobs:
        return _nothing("The push plans no jobs, so there is nothing to reuse.")
    if not asked:
        direct = RunChoice(False, False, "This commit merges no request for reuse.")
        return for_merge(no_request(pulls[0].number) if len(pulls) == 1 else direct, settings)
    pull, comments, request = asked[0]
    if reason := _why_not_one_merge(landed):
        return for_merge(RunChoice(True, False, reason), settings)
    step = for_merge(finder.meet(pull, request, target), settings)
    return _answered(step, request, comments)


def _why_not_one_merge(landed: dict[str, list[Pull]]) -> str:
    for sha, pulls in landed.items():
        commit, numbers = f"Commit `{sha[:12]}`", listing(pull.number for pull in pulls)
        if len(pulls) > 1:
            return f"{commit} is in pull requests {numbers}, so the request is ambiguous."
        if pulls and not pulls[0].merged:
            return f"{commit} is from pull request {numbers}, which has not been merged."
    merged = sorted({pull.number for pulls in landed.values() for pull in pulls})
    if len(merged) > 1:
        return f"This push merges pull requests {listing(merged)}, and a push reuses only one run."
    return ""


def _answered(step: NextStep, request: Request, comments: list[Comment]) -> NextStep:
    choice = step.choice
    text = as_markdown(choice, step.advice, MOST_ROWS_IN_REPLY)
    reply = Reply(request.comment.id, text, "+1" if choice.usable else "-1", choice.accepted)
    return replace(step, reply=reply, comments=comments)


def _nothing(reason: str) -> NextStep:
    return NextStep(RunChoice(False, False, reason))
