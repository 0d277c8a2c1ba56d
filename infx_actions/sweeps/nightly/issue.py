"""The one open issue that lists the main branch's confirmed losses."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from infx_actions.core.git import Git
from infx_actions.core.text import markdown_code, markdown_text, plural, shorten
from infx_actions.github.client import GitHub
from infx_actions.github.comments import Comment, list_comments, marked_body, write_comment
from infx_actions.github.events import is_sha
from infx_actions.planning.rows import digest
from infx_actions.sweeps.nightly.losses import ConfirmedLoss
from infx_actions.sweeps.stored.runs import Run

MARKER = "<!-- infx-losses -->"
_MOST_COMMITS = 30
# A loss that one of this many issues has is not told again, even if that issue is closed.
_REMEMBERED_ISSUES = 5


class _LossIssue(NamedTuple):
    number: int
    is_open: bool
    # Its own text, which GitHub describes as it does a comment.
    opening: Comment


def report_losses(
    github: GitHub,
    git: Git,
    run: Run,
    losses: Sequence[ConfirmedLoss],
    authors: Collection[str],
    dry_run: bool,
) -> str:
    """Open the issue, or add a comment to it. Returns what was done, as a sentence."""
    issues = list(islice(_issues(github, authors), _REMEMBERED_ISSUES))
    told = [issue.opening for issue in issues]
    told += (c for issue in issues for c in list_comments(github, issue.number) if c.is_by(authors))
    new = [loss for loss in losses if not any(text.is_marked(_marker(loss)) for text in told)]
    if not new:
        return "Every confirmed loss is in an issue already."
    body, what = marked_body(MARKER, _text(git, run, new)), plural(len(new), "loss", "losses")
    if standing := next((issue for issue in issues if issue.is_open), None):
        if not dry_run:
            write_comment(github, standing.number, MARKER, body, None)
        return f"{'Would add' if dry_run else 'Added'} {what} to issue {standing.number}."
    if dry_run:
        return f"Would open an issue for {what}."
    opened = github.post("issues", {"title": _title(new), "body": body})
    return f"Opened issue {opened['number']} for {what}."


def _issues(github: GitHub, authors: Collection[str]) -> Iterator[_LossIssue]:
    """The open ones first, then the newest. Anyone can write the marker, so the author counts."""
    for state in ("open", "closed"):
        for author in authors:
            # Another workflow's bot may have closed thousands.
            listed = github.pages("issues", state=state, creator=author)
            for data in listed if state == "open" else islice(listed, 100):
                opening = Comment.from_json(data)
                is_ours = opening.is_by([author]) and opening.is_marked(MARKER)
                if is_ours and data["state"] == state:
                    yield _LossIssue(data["number"], state == "open", opening)


def _marker(loss: ConfirmedLoss) -> str:
    return f"<!-- infx-loss {digest([repr(loss.curve.key), list(loss.last_good)])[:16]} -->"


def _title(losses: Sequence[ConfirmedLoss]) -> str:
    first, others = losses[0], len(losses) - 1
    what = f"{first.move.metric.title} {first.move.change:+.1%}" if first.move else "a point fails"
    more = f", and {plural(others, 'more curve')}" if others else ""
    return f"Confirmed loss: {what} on {shorten(' '.join(first.curve.name.split()), 120)}{more}"


def _text(git: Git, run: Run, losses: Sequence[ConfirmedLoss]) -> str:
    kind = "nightly run" if run.event == "schedule" else "run"
    parts = [
        "\n".join(map(_marker, losses)),
        f"The [{kind}]({run.url}) of {run.head_sha} measured a loss, and measuring again "
        "confirmed it. Close this issue when it is mended or accepted.",
    ]
    for commit in dict.fromkeys(loss.last_good.commit for loss in losses):
        alike = [loss for loss in losses if loss.last_good.commit == commit]
        for loss in alike:
            parts += f"### {markdown_text(loss.curve.name)}", markdown_text(loss.curve.sentence)
        parts += _suspected_commits(git, alike[0], run.head_sha)
    return "\n\n".join(parts)


def _suspected_commits(git: Git, loss: ConfirmedLoss, bad: str) -> Iterator[str]:
    good, day = loss.last_good.commit, markdown_text(loss.last_good.date[:10])
    if good == bad:
        yield (
            f"The same commit was faster on {day}, so look outside the repository: at the "
            "machine, its driver, or an image whose tag has moved."
        )
        return
    if not (is_sha(good) and git.find_commit(good) and git.find_commit(bad)):
        yield "The commit at which it was last without the loss is not known."
        return
    log = ("log", "--no-show-signature", "--first-parent", "-z", "--format=%H %s", f"{good}..{bad}")
    commits = [entry.partition(" ") for entry in git.text(*log, "--").split("\0") if entry]
    since = plural(len(commits), "commit")
    yield f"It was last without the loss at {good}, on {day}. {since} since:"
    lines = [
        f"- {sha} {markdown_code(shorten(title))}" for sha, _, title in commits[:_MOST_COMMITS]
    ]
    if len(commits) > _MOST_COMMITS:
        lines.append(f"- and {len(commits) - _MOST_COMMITS:,} older ones")
    yield "\n".join(lines)
    words = ["infx", "bisect", good[:12], bad[:12], "--conc", str(loss.witness.conc)]
    words += ["--config-keys", key] if (key := loss.witness.provenance.config) else []
    yield f"To find the cause on a machine with that GPU: {markdown_code(shlex.join(words))}"
