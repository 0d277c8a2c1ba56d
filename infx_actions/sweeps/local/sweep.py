"""Running a schedule's jobs on this machine, one at a time."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.findings import errors
from infx_actions.core.project import Project
from infx_actions.core.revisions import WorkingTree
from infx_actions.core.text import plural
from infx_actions.jobs.dispatch.jobs import Schedule, ScheduledJob
from infx_actions.jobs.inputs.keys import job_inputs
from infx_actions.jobs.inputs.tree import tree_on_disk
from infx_actions.jobs.machine.host import Host
from infx_actions.jobs.running.cleanup import free_runner
from infx_actions.jobs.running.environment import with_secrets
from infx_actions.jobs.running.launch import Launch
from infx_actions.jobs.running.prepare import Placement, PreparedJob, prepare_job
from infx_actions.jobs.running.process import Cancelled
from infx_actions.jobs.running.settings import secret_names
from infx_actions.jobs.running.time_limit import time_limit
from infx_actions.jobs.serving.groups import sharing_a_server
from infx_actions.jobs.serving.launcher import BuiltInLauncher
from infx_actions.measurements.evals.check import check_job
from infx_actions.measurements.evals.thresholds import chosen_thresholds
from infx_actions.planning.configs.runners import load_runners
from infx_actions.sweeps.local.folder import JobRecord, RunFolder
from infx_actions.sweeps.local.snapshot import checkout_files, confined_to, copy_files


class Progress(Protocol):
    def kept(self, job: ScheduledJob) -> None: ...
    def started(self, job: ScheduledJob, log: Path) -> None: ...
    def ended(self, record: JobRecord, log: Path, measuring: float | None) -> None: ...
    def interrupted(self, record: JobRecord) -> None: ...
    def remark(self, text: str) -> None: ...


@dataclass(frozen=True, slots=True)
class LocalOptions:
    runner_name: str | None
    fail_fast: bool
    fresh: bool
    clean_up: bool


class LocalSweep:
    def __init__(
        self,
        root: Path,
        project: Project,
        planned: Schedule,
        folder: RunFolder,
        options: LocalOptions,
        progress: Progress,
    ) -> None:
        self.root = root
        self.project = project
        self.planned = planned
        self.folder = folder
        self.options = options
        self.progress = progress
        self._snapshot = folder.work / "snapshot"
        self._workspace = folder.work / "job"
        self._staging = folder.work / "staging"
        self._runners = load_runners(project).labels
        self._host = Host(project, folder.path)

    def run(self) -> None:
        """Run the jobs one after another.

        Raises `Cancelled` or `KeyboardInterrupt` when stopped. What has ended is recorded.
        """
        prepared = {job.id: self._prepare(job) for job in self.planned.jobs}
        _remove(self.folder.work)
        paths = checkout_files(self.root, self.folder.path)
        try:
            copy_files(self.root, paths, self._snapshot)
            keys = self._keys(prepared, paths)
            self._set_aside_outdated(keys)
            self._run_jobs(prepared, keys, paths)
        finally:
            shutil.rmtree(self.folder.work, ignore_errors=True)

    def _run_jobs(
        self, prepared: Mapping[str, PreparedJob], keys: Mapping[str, str], paths: list[str]
    ) -> None:
        pending = []
        for job in self.planned.jobs:
            if job.id in self.folder.jobs:
                self.progress.kept(job)
            else:
                pending.append(job)
        for group in sharing_a_server(pending, self.project.settings):
            launcher, failed = BuiltInLauncher([prepared[job.id] for job in group]), []
            for job in group:
                for folder in (self._workspace, self._staging):
                    _remove(folder)
                    folder.mkdir(parents=True)
                copy_files(self._snapshot, paths, self._workspace)
                if not self._run_one(job, prepared[job.id], keys[job.id], launcher):
                    failed.append(job)
            if self.planned.canary in failed:
                self.progress.remark("The canary failed, so no other job runs.")
                return
            if failed and self.options.fail_fast:
                return

    def _prepare(self, job: ScheduledJob) -> PreparedJob:
        label = job.runner
        runner_name = self.options.runner_name or next(iter(self._runners.get(label, ())), label)
        placement = Placement(runner_name, self._workspace / self.project.folder)
        return prepare_job(self.project, job, job.id, self.planned.run, placement)

    def _keys(self, prepared: Mapping[str, PreparedJob], paths: list[str]) -> dict[str, str]:
        """By the snapshot, which is what the jobs will read."""
        inputs = job_inputs(
            self.project,
            prepared.values(),
            self.planned.run,
            tree=tree_on_disk(WorkingTree(self._snapshot), paths),
            runner_name=self.options.runner_name or "",
        )
        return {job_id: found.key for job_id, found in zip(prepared, inputs, strict=True)}

    def _set_aside_outdated(self, keys: Mapping[str, str]) -> None:
        # No key tells whether a server that we did not start is still the same.
        unkeyed = {job.id for job in self.planned.jobs if job.serving.url}
        outdated = [
            job_id
            for job_id in self.folder.jobs
            if self.options.fresh
            or job_id in unkeyed
            or not self.folder.has_passed(job_id, keys.get(job_id, ""))
        ]
        if passed := sum(self.folder.jobs[job_id].passed for job_id in outdated):
            reason = "--fresh was given" if self.options.fresh else "their rows or files differ now"
            if unkeyed.issuperset(outdated):
                reason = "a running server may have changed since"
            self.progress.remark(
                f"The results of {plural(passed, 'earlier job')} go to earlier/: {reason}."
            )
        for job_id in outdated:
            self.folder.set_aside(job_id)

    def _run_one(
        self, job: ScheduledJob, prepared: PreparedJob, key: str, launcher: BuiltInLauncher
    ) -> bool:
        log, start = self.folder.logs / f"{prepared.name}.log", time.monotonic()
        secrets = secret_names(self.project.settings)
        environment = with_secrets(os.environ, prepared.settings.secrets, secrets)
        environment = confined_to(self._workspace, prepared.folder, environment)
        launch = Launch(
            prepared, environment, self._staging, self.progress.remark, self._host, launcher
        )
        # The built-in launcher and a search hold each of their points to its own limit.
        times_itself = job.search or (prepared.settings.is_built_in and not job.evaluates)
        limit = nullcontext() if times_itself else time_limit(job.timeout_minutes)
        self.progress.started(job, log)
        error, has_ended = "It was interrupted.", False
        try:
            with _output_to(log), limit:
                self._launch(launch)
            error, has_ended = "", True
        except Cancelled:
            raise
        except InfxError as raised:
            error, has_ended = launch.mask.text(str(raised)), True
        finally:
            if launch.mask:
                launch.mask.copy(log, log)
            record = JobRecord(
                name=job.name,
                key=key,
                passed=not error,
                seconds=round(time.monotonic() - start + launcher.seconds_owed(prepared), 1),
                artifacts=self.folder.keep(launch.uploads()),
                log=str(log.relative_to(self.folder.path)),
                error=error,
            )
            self.folder.record(job.id, record)
            if has_ended:
                self.progress.ended(record, log, launcher.seconds_measuring(prepared))
            else:
                self.progress.interrupted(record)
        return record.passed

    def _launch(self, launch: Launch) -> None:
        job = launch.job
        self._free_runner(job)
        try:
            launch.run()
        finally:
            self._free_runner(job)
            launch.clean_up()
        if job.evaluates:
            checked = check_job(
                self._staging / "eval",
                job.eval_concurrencies,
                job.limits,
                lambda: chosen_thresholds(self.project, None),
                fallback_prefix=job.model_prefix,
            )
            if faults := errors(checked.findings):
                # The staged file is about to move. The run's ending names it where it is kept.
                raise InputError(replace(fault, file="") for fault in faults)

    def _free_runner(self, job: PreparedJob) -> None:
        if self.options.clean_up:
            for line in free_runner(job.settings.runner_cleanup, job.placeholders):
                self.progress.remark(line)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        raise InfxError(
            f"A job left files in {folder} that this user cannot delete, as a container that runs "
            "as root does. Remove them, and make the launcher write as this user."
        )


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """A job's commands write to our standard error, as they do in the action."""
    terminal = os.dup(2)
    try:
        with log.open("wb") as file:
            os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
