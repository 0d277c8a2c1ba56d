"""One comment for one purpose, known by its marker and its author and edited in place."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from infx_actions.core.text import fit_markdown
from infx_actions.github.client import GitHub
from infx_actions.github.failures import GitHubError, NotFound

ACTIONS_BOT = "github-actions[bot]"
COMMENT_CHARACTERS = 65_536


@dataclass(frozen=True, slots=True)
class Comment:
    id: int
    author: str
    body: str
    url: str
    # As GitHub writes times, which sort as text.
    created: str = ""
    edited: str = ""

    @classmethod
    def from_json(cls, data: Any) -> "Comment":
        # A deleted account leaves no user.
        author = (data.get("user") or {}).get("login", "")
        created = data.get("created_at") or ""
        body, url = data.get("body") or "", data.get("html_url", "")
        return cls(data["id"], author, body, url, created, data.get("updated_at") or created)

    def is_by(self, authors: Collection[str]) -> bool:
        return self.author.casefold() in {author.casefold() for author in authors}

    def is_marked(self, marker: str) -> bool:
        """Whether a line starts with the marker. A quoted marker does not count."""
        return any(line.startswith(marker) for line in self.body.split("\n"))


def list_comments(github: GitHub, number: int) -> list[Comment]:
    """The conversation of a pull request, by time of creation, which an edit does not alter."""
    comments = map(Comment.from_json, github.pages(f"issues/{number}/comments"))
    return sorted(comments, key=lambda comment: comment.created)


def first_marked(
    comments: Iterable[Comment], marker: str, authors: Collection[str] = (ACTIONS_BOT,)
) -> Comment | None:
    return next((c for c in comments if c.is_by(authors) and c.is_marked(marker)), None)


def find_comment(
    github: GitHub, number: int, marker: str, authors: Collection[str] = (ACTIONS_BOT,)
) -> Comment | None:
    return first_marked(list_comments(github, number), marker, authors)


def marked_body(marker: str, text: str) -> str:
    """The text under its marker, cut to fit a comment."""
    body = text if text.startswith(marker) else f"{marker}\n\n{text}"
    return body if len(body) <= COMMENT_CHARACTERS else fit_markdown(body, COMMENT_CHARACTERS)


def upsert_comment(
    github: GitHub, number: int, marker: str, text: str, authors: Collection[str] = (ACTIONS_BOT,)
) -> Comment:
    """Make the marked comment say `text`. Raises `Forbidden` if the token cannot write."""
    existing = find_comment(github, number, marker, authors)
    return write_comment(github, number, marker, text, existing)


def write_comment(
    github: GitHub, number: int, marker: str, text: str, existing: Comment | None
) -> Comment:
    """Edit `existing`, or post a comment if there is none."""
    body = marked_body(marker, text)
    if existing and existing.body == body:
        return existing
    if existing:
        try:
            return Comment.from_json(github.patch(f"issues/comments/{existing.id}", {"body": body}))
        except NotFound:
            pass  # Someone has deleted it since it was listed.
    return _post(github, number, body)


def _post(github: GitHub, number: int, body: str) -> Comment:
    try:
        return Comment.from_json(github.post(f"issues/{number}/comments", {"body": body}))
    except GitHubError as error:
        if not error.uncertain:
            raise
        # It may have landed, or may yet: look for it, but never send it twice.
        github.sleep(1)
        landed = [c for c in list_comments(github, number) if c.body.strip() == body.strip()]
        if not landed:
            raise
        return landed[-1]
