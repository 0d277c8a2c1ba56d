"""The plan, decision and jobs that a run stores before its first job, on GitHub or in a folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from infx_actions.core.errors import InputError
from infx_actions.core.files import read_bytes
from infx_actions.core.findings import Finding
from infx_actions.github.archive import BadArchive, json_members
from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.jobs import Schedule, ScheduledJob, parse_schedule
from infx_actions.planning.gate.decision import Decision, parse_decision
from infx_actions.planning.plan.file import PLAN_BYTES, PlanJson, parse_plan
from infx_actions.sweeps.stored.listing import download_archive, run_artifacts

# The artifact that holds them.
PLAN = "sweep-plan"
_PLAN_FILE, _DECISION_FILE, _JOBS_FILE = "plan.json", "decision.json", "jobs.json"


@dataclass(frozen=True, slots=True)
class RecordFiles:
    """Each file is parsed when it is asked for. A damaged one raises `InputError`."""

    # A file's bytes by its name; None if there is no such file.
    read: Callable[[str], bytes | None]
    # Where messages say that the files are.
    folder: Path = Path()

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        def read(name: str) -> bytes | None:
            path = folder / name
            return read_bytes(path, most=2 * PLAN_BYTES) if path.exists() else None

        return cls(read, folder)

    @classmethod
    def on_github(cls, github: GitHub, run_id: int) -> Self | None:
        """A run's plan, decision and jobs; None if it stored none, or they have expired."""
        artifact = run_artifacts(github, run_id, name=PLAN).get(PLAN)
        if artifact is None or artifact.expired:
            return None
        return cls(json_members(download_archive(github, artifact.id)).get)

    def plan(self) -> PlanJson:
        return parse_plan(self.read(_PLAN_FILE) or b"", str(self.folder / _PLAN_FILE))

    def decision(self) -> Decision:
        return parse_decision(self.read(_DECISION_FILE) or b"", str(self.folder / _DECISION_FILE))

    def schedule(self) -> Schedule | None:
        """The run's schedule; None if it scheduled no jobs on GitHub, as a local run does not."""
        data = self.read(_JOBS_FILE)
        return None if data is None else parse_schedule(data, str(self.folder / _JOBS_FILE))


def stored_schedule(github: GitHub, run_id: int) -> Schedule | None:
    """The jobs of a run on GitHub; None if they cannot be read."""
    try:
        record = RecordFiles.on_github(github, run_id)
        return record.schedule() if record else None
    except (BadArchive, InputError):
        return None


def decision_beside(plan_file: Path | None, findings: list[Finding]) -> Decision | None:
    """The decision in the plan's folder, if there is one. A damaged one adds to `findings`."""
    if not (plan_file and plan_file.with_name(_DECISION_FILE).exists()):
        return None
    try:
        return RecordFiles.in_folder(plan_file.parent).decision()
    except InputError as error:
        findings += error.findings
        return None


def was_fast(plan_file: Path | None, findings: list[Finding]) -> bool:
    """Whether the plan was run under `agentx-fast`, which gives agentic benchmarks less time."""
    decision = decision_beside(plan_file, findings)
    return bool(decision and decision.kind.agentx_fast)


def carried_beside(plan_file: Path | None, findings: list[Finding]) -> list[ScheduledJob]:
    """The carried jobs that the plan's folder lists. A damaged list adds a warning."""
    try:
        schedule = RecordFiles.in_folder(plan_file.parent).schedule() if plan_file else None
    except InputError as error:
        findings += (finding.at_most_warning() for finding in error.findings)
        return []
    return schedule.carried if schedule else []
