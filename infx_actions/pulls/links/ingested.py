"""The dashboard's answer to an ingest, and the merged pull request that it concerns."""

import re
from dataclasses import dataclass

from infx_actions.core.errors import InfxError
from infx_actions.core.tables import Table
from infx_actions.core.text import listing, markdown_code, markdown_text, shorten
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload
from infx_actions.github.pulls import get_pull, pulls_behind

ANSWER_EVENT = "ingest-results-completed"
_KINDS = ("benchmark", "eval", "trace", "power")
_OUTCOMES = ("new", "duplicate", "skipped", "unmapped", "failed")
_NAMED = ("models", "hardware", "precisions", "datasets")
# The title that ingest-again.yml gives its runs.
_AGAIN_TITLE = re.compile(r"Ingest pull request ([1-9][0-9]{0,9}) again")


@dataclass(frozen=True, slots=True)
class IngestAnswer:
    dashboard: str
    dashboard_run: int
    merge_run: int
    source_run: int
    succeeded: bool
    database: str
    # By kind and outcome. Empty if the ingest stopped before it counted.
    counts: dict[str, dict[str, int]]
    # The names that the dashboard does not know.
    unmapped: tuple[str, ...]

    @classmethod
    def from_event(cls, event: Payload) -> "IngestAnswer":
        if event.text("action") != ANSWER_EVENT:
            raise event.fault(f"This is no `{ANSWER_EVENT}` event.")
        sent = Payload(event.need("client_payload", dict), event.source)
        if (succeeded := sent.text("ingest-succeeded")) not in ("true", "false"):
            raise sent.fault("`ingest-succeeded` is neither `true` nor `false`.")
        counts = {
            kind: {name: sent.get(f"report.counts.{kind}.{name}", int, 0) for name in _OUTCOMES}
            for kind in _KINDS
            if sent.get(f"report.counts.{kind}", dict)
        }
        names = (name for kind in _NAMED for name in sent.get(f"report.unmapped.{kind}", list, []))
        return cls(
            dashboard=sent.text("source-repository"),
            dashboard_run=_run_id(sent, "app-run-id"),
            merge_run=_run_id(sent, "merge-run-id"),
            source_run=_run_id(sent, "source-run-id"),
            succeeded=succeeded == "true",
            database=shorten(sent.text("database-target")),
            counts=counts,
            unmapped=tuple(shorten(str(name)) for name in names),
        )

    @property
    def marker(self) -> str:
        """InferenceX's receiver writes the same, so either edits the other's comment."""
        return f"<!-- ingest-results-report merge-run={self.merge_run} -->"

    @property
    def lost(self) -> int:
        return sum(row["unmapped"] + row["failed"] for row in self.counts.values())

    @property
    def is_whole(self) -> bool:
        return self.succeeded and not self.lost

    @property
    def sentence(self) -> str:
        if not self.succeeded:
            return f"The dashboard did not take run {self.source_run}."
        if self.lost:
            return f"The dashboard took run {self.source_run} in part, and left out {self.lost:,}."
        return f"The dashboard took run {self.source_run}."

    def markdown(self, server_url: str) -> str:
        url = f"{server_url}/{self.dashboard}/actions/runs/{self.dashboard_run}"
        where = f"See [its ingest]({url}) into {markdown_code(self.database or 'its database')}."
        remedy = "" if self.is_whole else " Mend the cause, then start the workflow `Ingest Again`."
        parts = [f"**{markdown_text(self.sentence)}** {where}{remedy}"]
        if self.counts:
            rows = [[kind, *map(str, row.values())] for kind, row in self.counts.items()]
            parts.append(Table("Rows", ["Kind", *map(str.capitalize, _OUTCOMES)], rows).markdown())
        if self.unmapped:
            parts.append(f"It does not know {listing(map(markdown_code, self.unmapped), 20)}.")
        return "\n\n".join(parts)


def _run_id(sent: Payload, name: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text := str(sent.data.get(name))):
        raise sent.fault(f"`{name}` is no run's id.")
    return int(text)


def merged_pull(github: GitHub, run_id: int, main_branch: str) -> int | None:
    """The pull request whose results a run sent, by GitHub's word; None for a direct push."""
    run = Payload(github.get(f"actions/runs/{run_id}"), "GitHub's workflow run")
    again = _AGAIN_TITLE.fullmatch(run.text("display_title"))
    if run.text("event") == "workflow_dispatch" and again:
        pulls = [get_pull(github, int(again[1]))]
    elif run.text("event") == "push" and run.text("head_branch") == main_branch:
        subject = run.text("head_commit.message").partition("\n")[0]
        pulls = pulls_behind(github, run.text("head_sha"), subject)
    else:
        raise InfxError(
            f"Run {run_id} is neither a push to `{main_branch}` nor `Ingest Again`, so it sent no "
            "ingest. Check the `merge-run-id` that the dashboard answers with."
        )
    return next((pull.number for pull in pulls if pull.merged), None)
