"""The reply to a comment whose acceptance does not count."""

from typing import NamedTuple

from infx_actions.core.text import markdown_message
from infx_actions.github.client import GitHub
from infx_actions.github.comments import Comment, upsert_comment
from infx_actions.github.events import Payload
from infx_actions.pulls.status.acceptance import accept_lines, is_by_bot
from infx_actions.pulls.status.reading import StateReader


class RefusalReply(NamedTuple):
    number: int
    comment_id: int
    text: str

    def post(self, github: GitHub) -> None:
        marker = f"<!-- infx-accept comment={self.comment_id} -->"
        upsert_comment(github, self.number, marker, f"❌ {markdown_message(self.text)}")


def reply_to(reader: StateReader, event: Payload, commit: str) -> RefusalReply | None:
    """The reply to an acceptance that does not count.

    None if the event's comment is obeyed, or holds no acceptance any more.
    """
    number, sent = event.need("issue.number", int), Comment.from_json(event.need("comment", dict))
    if event.text("action") == "deleted" or is_by_bot(sent) or not accept_lines(sent.body):
        return None
    if not (states := reader.states([number], commit)):
        text = "Nothing is accepted. The pull request is closed, or is not for the main branch."
        return RefusalReply(number, sent.id, text)
    refusals = (each.refusal for each in states[0].acceptances if each.comment_id == sent.id)
    refusal = next(filter(None, refusals), "")
    return RefusalReply(number, sent.id, f"That does not count. {refusal}") if refusal else None
