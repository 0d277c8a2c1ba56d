"""Whether GitHub will let this repository call our workflows."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from infx_actions.commands.init.actions_repo import ActionsRepo, origin_url
from infx_actions.core.findings import Finding, Level
from infx_actions.github.client import GitHub
from infx_actions.github.failures import Forbidden, NotFound
from infx_actions.planning.gate.concurrency import WORKFLOW

_ACCESS_SETTING = "Settings > Actions > General > Access"
_HOST = re.compile(r"(?:\w+://(?:[^/]*@)?|[^/@]+@)([\w-]+(?:\.[\w-]+)+)")
_NO_SERVER = (
    "GitHub Enterprise Server cannot run these workflows, since it lacks `uses: $/` and the "
    "artifact service of upload-artifact 4 and later. `infx run` needs no GitHub."
)


def server_findings(root: Path, environ: Mapping[str, str]) -> Iterator[Finding]:
    """Only Enterprise Server has its API under `/api/v3`. A remote's host is merely a hint."""
    remote = _HOST.match(origin_url(root))
    if environ.get("GITHUB_API_URL", "").rstrip("/").endswith("/api/v3"):
        yield Finding("enterprise-server", "error", "", 0, _NO_SERVER)
    elif remote and not f".{remote[1].lower()}".endswith((".github.com", ".ghe.com")):
        message = f"The remote `origin` is on {remote[1]}, not github.com. {_NO_SERVER}"
        yield Finding("enterprise-server", "warning", "", 0, message)


def access_findings(github: GitHub, repo: ActionsRepo) -> Iterator[Finding]:
    if repo.name.casefold() == github.repository.casefold():
        return
    if (copy := github.find(f"/repos/{repo.name}")) is None:
        message = f"There is no {repo.name}, or this token cannot see it. Push a copy there."
        yield _unreachable("warning", message, "absent")
        return
    owner = github.repository.partition("/")[0]
    if copy["private"] and not github.get("")["private"]:
        message = f"A public repository cannot call the private {repo.name}. Make that public."
        yield _unreachable("error", message, "private")
    elif copy["private"]:
        yield from _sharing_findings(github, repo)
    if repo.name.partition("/")[0].casefold() != owner.casefold():
        message = (
            f"{repo.name} has another owner. Unless both are in one enterprise, GitHub promises "
            f"its workflows none of your runners, and shares nothing private. Copy it to {owner}."
        )
        yield _unreachable("warning", message, "owner")
    if (
        github.find(f"/repos/{repo.name}/contents/.github/workflows/sweep.yml", ref=repo.ref)
        is None
    ):
        message = f"{repo} has no .github/workflows/sweep.yml. Push that ref, or name another."
        yield _unreachable("error", message, "ref")


def _sharing_findings(github: GitHub, repo: ActionsRepo) -> Iterator[Finding]:
    try:
        level = github.get(f"/repos/{repo.name}/actions/permissions/access")["access_level"]
    except (Forbidden, NotFound):
        message = (
            f"{repo.name} is private, and only its admins can see whether it shares its workflows. "
            f"Have one look under its {_ACCESS_SETTING}."
        )
        yield Finding("not-checked", "notice", "", 0, message, "access")
        return
    if level == "none":
        message = (
            f"{repo.name} is private and shares no workflow, so no run can start. Allow your other "
            f"repositories under its {_ACCESS_SETTING}."
        )
        yield _unreachable("error", message, "access")


def _unreachable(level: Level, message: str, cause: str) -> Finding:
    return Finding("workflows-unreachable", level, WORKFLOW, 1, message, cause)
