"""Answering a trigger: the comments and commit statuses that it calls for."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date

from infx_actions.core.errors import InfxError
from infx_actions.core.text import listing
from infx_actions.github.comments import (
    Comment,
    list_comments,
    marked_body,
    write_comment,
)
from infx_actions.github.failures import Forbidden, GitHubError
from infx_actions.github.statuses import set_status
from infx_actions.pulls.signoff.checks import run_checks
from infx_actions.pulls.signoff.gather import Gatherer
from infx_actions.pulls.signoff.lookups import paths_needing_signoff
from infx_actions.pulls.signoff.signoffs import Posting
from infx_actions.pulls.signoff.triggers import Trigger
from infx_actions.pulls.signoff.verdict import WITHDRAWN, Verdict, marked_key, marker

# Only the edit's own event names the editor, so the verdict keeps the name for later renewals.
_EDITED_BY = re.compile(r"(?m)^<!-- edited-by=(\S+) -->$")


@dataclass(slots=True)
class Response:
    reason: str
    verdict: Verdict | None = None
    comment: str = ""
    comment_url: str = ""
    # The commit status that was set, and its commit.
    state: str = ""
    commit: str = ""
    # What the token was not allowed to write.
    refused: list[str] = field(default_factory=list)


class Responder:
    def __init__(self, gatherer: Gatherer, dry_run: bool) -> None:
        self.gatherer, self.dry_run = gatherer, dry_run
        self.github, self.pull = gatherer.github, gatherer.pull
        self.response = Response("")

    def respond(self, trigger: Trigger, today: date, default_branch: str) -> Response:
        default_branch = default_branch or self.gatherer.data.text("base.repo.default_branch")
        self.response.reason = trigger.reason
        if reason := self._why_not(trigger, default_branch):
            return Response(reason)
        lapsed = self._lapsed_verdicts() if trigger.withdrawn or trigger.maybe_withdrawn else {}
        if lapsed or trigger.withdrawn:
            self._await_signoff(self.pull.head_sha)
            self.response.reason = f"A sign-off was withdrawn. {self.response.reason}"
        for key, comment in lapsed.items():
            self._write(key, WITHDRAWN, comment)
        if trigger.renewal and not self._head_is_signed():
            self._await_signoff(self.pull.head_sha)
        elif lapsed or trigger.withdrawn or trigger.new_evidence or trigger.renewal:
            self._verify_again(today)
        if trigger.signoff:
            self._verify(trigger.signoff, trigger.by_hand, today)
        return self.response

    def _why_not(self, trigger: Trigger, default_branch: str) -> str:
        pull = self.pull
        # A status belongs to a commit, so another base's policy must not be able to earn one.
        if default_branch and pull.base_branch != default_branch:
            return f"The pull request is not for `{default_branch}`."
        if not (trigger.by_hand or pull.is_open):
            return "The pull request is closed."
        if pull.draft and trigger.signoff and not trigger.by_hand:
            return "The pull request is a draft."
        return ""

    def _verify(self, posting: Posting, by_hand: bool, today: date) -> None:
        response, head = self.response, self.pull.head_sha
        commit, settings = head if by_hand else posting.commit or head, self.gatherer.settings
        try:
            results = run_checks(self.gatherer.case(posting, commit, today))
        except InfxError:
            # An earlier verdict on this commit must not outlive the edit that could not be read.
            with suppress(GitHubError):
                self._set_status(commit, "error", "The sign-off could not be verified.")
            raise
        verdict = response.verdict = Verdict(posting.author, commit, head, results)
        response.reason = verdict.summary
        edited = f"<!-- edited-by={posting.editor} -->\n\n" if posting.editor else ""
        response.comment = marked_body(marker(posting.key), edited + verdict.markdown())
        try:
            existing = self._verdicts().get(posting.key)
            response.comment_url = self._write(posting.key, response.comment, existing)
        finally:
            self._set_status(commit, verdict.state(settings.warning_status), verdict.summary)

    def _await_signoff(self, commit: str) -> None:
        gatherer = self.gatherer
        changed = sorted(gatherer.change(commit).changed_files())
        owners, settings = gatherer.owners, gatherer.settings
        if owners is None:
            # No status, so a repository without sign-off is not troubled, and one that requires
            # the status is not let through.
            self.response.reason = "The base branch has no CODEOWNERS file, so nobody can sign."
            return
        paths = paths_needing_signoff(self.github, owners, changed, settings)
        reason = f"This commit needs a code owner's sign-off for {listing(paths, 2)}."
        if not owners.everyone:
            reason = "CODEOWNERS names no owner, so nobody can sign. Mend it on the base branch."
        elif not paths:
            reason = "No changed file needs a code owner's sign-off."
        # The note leads, as GitHub cuts a description short.
        self.response.reason = f"{owners.skipped_note} {reason}".strip()
        is_waived = owners.everyone and not paths
        self._set_status(commit, "success" if is_waived else "pending", self.response.reason)

    def _head_is_signed(self) -> bool:
        gatherer = self.gatherer
        return any(gatherer.is_for(posting, self.pull.head_sha) for posting in gatherer.signoffs)

    def _verdicts(self) -> dict[str, Comment]:
        """Our first comment for each sign-off, by its key."""
        comments = list_comments(self.github, self.pull.number)
        authors = self.gatherer.settings.comment_authors
        ours = (comment for comment in reversed(comments) if comment.is_by(authors))
        return {key: comment for comment in ours if (key := marked_key(comment.body))}

    def _lapsed_verdicts(self) -> dict[str, Comment]:
        standing = {posting.key for posting in self.gatherer.signoffs}
        return {
            key: comment
            for key, comment in self._verdicts().items()
            if key not in standing and not comment.body.endswith(WITHDRAWN)
        }

    def _verify_again(self, today: date) -> None:
        """The head's newest sign-off. One that has no verdict yet is left to its own run."""
        gatherer, answered = self.gatherer, self._verdicts()
        for posting in reversed(gatherer.signoffs):
            if posting.key in answered and gatherer.is_for(posting, self.pull.head_sha):
                edited = _EDITED_BY.search(answered[posting.key].body)
                self._verify(replace(posting, editor=edited[1] if edited else ""), False, today)
                return

    def _write(self, key: str, text: str, existing: Comment | None) -> str:
        if self.dry_run:
            return ""
        try:
            return write_comment(self.github, self.pull.number, marker(key), text, existing).url
        except Forbidden:
            self.response.refused.append("the comment")
            return ""

    def _set_status(self, commit: str, state: str, description: str) -> None:
        response = self.response
        response.state, response.commit = state, commit
        if self.dry_run:
            return
        context = self.gatherer.settings.status_context
        try:
            set_status(self.github, commit, context, state, description, response.comment_url)
        except Forbidden:
            response.refused.append("the commit status")
