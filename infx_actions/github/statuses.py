"""Commit statuses, which a branch's protection can require."""

from infx_actions.core.text import shorten
from infx_actions.github.client import GitHub

DESCRIPTION_CHARACTERS = 140


def set_status(
    github: GitHub, commit: str, context: str, state: str, description: str, url: str = ""
) -> None:
    """Set a commit status. `state` is `pending`, `success`, `failure` or `error`.

    Raises `Forbidden` if the token lacks `statuses: write`.
    """
    # GitHub refuses a description that is longer, or holds a four-byte character.
    fitted = shorten(description, DESCRIPTION_CHARACTERS).encode("ascii", "replace").decode()
    status = {"state": state, "context": context, "description": fitted}
    if url:
        status["target_url"] = url
    # Only a context's newest status counts, so a second copy does no harm. A lost one would.
    github.post_repeatable(f"statuses/{commit}", status)
