"""What each comment says, and which comment it replaces."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from infx_actions.github.comments import Comment, first_marked

RUN_MARKER = "<!-- inferencex-unofficial-run-visualizer -->"
REMINDER_MARKER = "<!-- infx-contributor-reminder -->"
# How InferenceX's comments began before they had a marker.
_UNMARKED = "see unofficial run visualizer at "


@dataclass(frozen=True, slots=True)
class LinkSettings:
    """The `links` section of the settings."""

    performance_url: str
    accuracy_url: str
    authors: Sequence[str]
    reminder_template: str
    run_name: str


@dataclass(frozen=True, slots=True)
class Target:
    """The comment to edit, if any. With `keep`, the reason to leave it as it is."""

    comment: Comment | None
    keep: str = ""


def fill(template: str, values: Mapping[str, object]) -> str:
    """The template with its placeholders filled in.

    Braces around anything but a known name stay as they are.
    """
    return re.sub(r"\{([\w-]+)\}", lambda match: str(values.get(match[1], match[0])), template)


def run_text(settings: LinkSettings, run_id: int, run_url: str, answer: str) -> str:
    values = {"run-id": run_id, "run-url": run_url}
    text = (
        f"View {settings.run_name} (performance): {fill(settings.performance_url, values)}\n\n"
        f"View {settings.run_name} (accuracy): {fill(settings.accuracy_url, values)}"
    )
    if not answer and _linked_run(text) == run_id:
        return text
    # The next writer goes by the first mention of a run, whatever the answer and addresses hold.
    return "\n\n".join(filter(None, [f"<!-- unofficialRun={run_id} -->", answer, text]))


def run_target(comments: Sequence[Comment], authors: Sequence[str], run_id: int) -> Target:
    unmarked = [c for c in comments if c.is_by(authors) and c.is_marked(_UNMARKED)]
    comment = first_marked(comments, RUN_MARKER, authors) or next(reversed(unmarked), None)
    if comment and (shown := _linked_run(comment.body)) > run_id:
        return Target(comment, f"The comment links run {shown}, which is newer than {run_id}.")
    return Target(comment)


def reminder_target(comments: Sequence[Comment], authors: Sequence[str]) -> Target:
    comment = first_marked(comments, REMINDER_MARKER, authors)
    return Target(comment, "The reminder has been posted already." if comment else "")


def touches(files: Iterable[str], patterns: Sequence[str]) -> bool:
    """Whether any changed path matches a pattern.

    A pattern may match from any folder down, so `configs/*` matches `e2e/configs/a.yaml`.
    """
    return any(fnmatchcase(f"/{file}", f"*/{pattern}") for file in files for pattern in patterns)


def _linked_run(body: str) -> int:
    match = re.search(r"unofficialRun=([0-9]{1,30})", body)
    return int(match[1]) if match else 0
