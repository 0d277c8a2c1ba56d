"""What the repository on GitHub lacks for a first sweep: labels, runners, issues and rules."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import quote

from infx_actions.core.document import dig
from infx_actions.core.findings import Finding
from infx_actions.core.text import listing
from infx_actions.github.client import GitHub
from infx_actions.github.failures import Forbidden, NotFound
from infx_actions.planning.gate.concurrency import WORKFLOW
from infx_actions.planning.gate.labels import Labels, among

_PRIMARY = {"color": "1f883d", "description": "Starts a sweep"}
_MODIFIER = {"color": "0969da", "description": "Changes the sweep that another label starts"}
_HOSTED = ("ubuntu-", "windows-", "macos-")


def missing_labels(github: GitHub, labels: Labels) -> list[str]:
    present = among(labels.names, (label["name"] for label in github.pages("labels")))
    return [name for name in labels.names if name not in present]


def create_label(github: GitHub, labels: Labels, name: str) -> None:
    looks = _PRIMARY if name in labels.primary_labels else _MODIFIER
    github.post("labels", {"name": name, **looks})


def label_findings(missing: list[str], labels: Labels) -> Iterator[Finding]:
    if missing:
        can_sweep = any(name not in missing for name in labels.primary_labels)
        message = (
            f"The repository lacks the labels {listing(f'`{name}`' for name in missing)}. "
            "Run `infx doctor --create-labels`."
        )
        yield Finding("missing-label", "warning" if can_sweep else "error", "", 0, message)


def runner_findings(github: GitHub, wanted: Collection[str]) -> Iterator[Finding]:
    """A runner of the organisation is not listed here, so an absent one is only a warning."""
    if not (wanted := [label for label in wanted if not label.startswith(_HOSTED)]):
        return
    try:
        runners = list(github.pages("actions/runners", "runners"))
    except (Forbidden, NotFound):
        message = "Runners were not checked. That takes a token of one of the repository's admins."
        yield Finding("not-checked", "notice", "", 0, message, "runners")
        return
    for label in sorted(wanted):
        carrying = [r for r in runners if among([label], (each["name"] for each in r["labels"]))]
        if not carrying:
            message = (
                f"No runner of this repository has the label `{label}`. Unless the organisation "
                "lends one, its jobs wait for ever. Add one under Settings > Actions > Runners."
            )
            yield Finding("no-runner", "warning", "", 0, message, label, "absent")
        elif not any(runner["status"] == "online" for runner in carrying):
            names = listing(f"`{runner['name']}`" for runner in carrying)
            message = f"Every runner with the label `{label}` is offline: {names}. Start one."
            yield Finding("no-runner", "warning", "", 0, message, label, "offline")


def issues_off_findings(sweep: bytes) -> Iterator[Finding]:
    """For a repository whose Issues are turned off, as a fork's are at first."""
    if _starts_on(sweep, b"schedule"):
        message = (
            "The repository has Issues turned off, so the nightly run cannot open one for a loss. "
            "Turn them on under Settings > General > Features."
        )
        yield Finding("issues-off", "warning", "", 0, message)


def _starts_on(workflow: bytes, event: bytes) -> bool:
    """An event's name in single quotes is part of an expression, and no trigger."""
    return bool(re.search(rb"(?m)^[^#\n]*\b%b\b(?!')" % event, workflow))


class BranchRules(NamedTuple):
    branch: str
    required_statuses: set[str]
    # GitHub's REST API shows the queue of a ruleset, and not that of a classic protection rule.
    has_queue: bool


def branch_rules(github: GitHub, branch: str) -> BranchRules:
    name = quote(branch, safe="")
    protection = dig(github.find(f"branches/{name}"), "protection", "required_status_checks")
    required = set(dig(protection, "contexts") or ())
    try:
        rules = list(github.pages(f"rules/branches/{name}"))
    except (Forbidden, NotFound):
        rules = []  # A private repository on the free plan has no rulesets.
    for rule in rules:
        checks = dig(rule, "parameters", "required_status_checks") or ()
        required.update(check["context"] for check in checks)
    return BranchRules(branch, required, any(rule["type"] == "merge_queue" for rule in rules))


def status_findings(rules: BranchRules, status: str, caveat: str = "") -> Iterator[Finding]:
    if status not in rules.required_statuses:
        message = (
            f"`{rules.branch}` does not require the status `{status}`, so a pull request can be "
            "merged whatever it says. Once the workflows are on that branch, require it under "
            f"Settings > Rules{caveat}."
        )
        yield Finding("status-not-required", "warning", "", 0, message, status)


def queue_findings(rules: BranchRules, signoff_status: str, sweep: bytes) -> Iterator[Finding]:
    """What would keep a merge queue waiting for ever."""
    if signoff_status in rules.required_statuses:
        message = (
            f"`{rules.branch}` has a merge queue and requires `{signoff_status}`, which a queue's "
            "commit never gets. Stop requiring it, and require a code owner's review instead."
        )
        yield Finding("merge-queue", "error", "", 0, message, "sign-off")
    if sweep and not _starts_on(sweep, b"merge_group"):
        message = (
            f"`{rules.branch}` has a merge queue, but this workflow does not start for it, so the "
            "queue's commit gets no status. Add `merge_group:` under `on`."
        )
        yield Finding("merge-queue", "error", WORKFLOW, 1, message, "trigger")
