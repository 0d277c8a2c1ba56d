"""Jobs that are certain to fail as soon as they have their GPUs."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property

from infx_actions.core.findings import Finding
from infx_actions.core.text import did_you_mean, listing
from infx_actions.jobs.inputs.shell import sourced_files, syntax_fault
from infx_actions.jobs.inputs.starts import FleetStart, JobStart, Starts
from infx_actions.jobs.inputs.tree import FileTree, read_tree
from infx_actions.jobs.serving.fitness import unfit_reason
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.configs.runners import CLUSTER


def one_of_each_kind(jobs: Iterable[MatrixJob]) -> list[MatrixJob]:
    """The rows of one item differ in their concurrency. The highest meets every `min-conc`."""
    return list({(job.item.written.path, job.is_eval): job for job in jobs}.values())


class Preflight:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet, self._project = fleet, fleet.project
        self.starts = Starts(fleet.project, fleet.runners)
        self._text_faults = cache(self._find_text_faults)
        self._syntax_fault = cache(syntax_fault)

    def findings(self, jobs: Iterable[MatrixJob]) -> list[Finding]:
        """The faults that would stop these jobs from starting.

        A fault is an error if a job fails wherever it lands, and else a warning.
        """
        found: dict[tuple[str, str, str], Finding] = {}
        for job in one_of_each_kind(jobs):
            begun = self.starts.of(job)
            if reason := unfit_reason(job, begun.settings):
                unfit = job.item.written.finding("unfit-job", (), reason, cause=reason)
                found[unfit.identity] = unfit
            faults = [[*self._faults(job, start)] for start in begun.fleets]
            for fault in (fault for on_one_fleet in faults for fault in on_one_fleet):
                if all(faults):
                    earlier = found.get(fault.identity)
                    found[fault.identity] = (
                        earlier if earlier and earlier.level == "error" else fault
                    )
                else:
                    note = f"Jobs fail only on some runners of `{job.runner}`."
                    found.setdefault(fault.identity, fault.at_most_warning(note))
        return list(found.values())

    def missing_commands(self, job: JobStart) -> dict[str, str]:
        """Scripts that the job's commands run and the repository lacks, with their settings."""
        missing = {}
        for setting, command in job.commands.items():
            for start in job.fleets:
                script = self.starts.script_of(command, start.placeholders)
                if script and self._is_missing(script):
                    missing[script] = setting
        return missing

    def _is_missing(self, path: str) -> bool:
        """False for what a submodule or a link out of the repository may hold."""
        if self.starts.code(path) is not None:
            return False
        destination = self._tree.follow(path)
        return destination.path is None and not destination.leaves_repository

    @cached_property
    def _tree(self) -> FileTree:
        return read_tree(self._project.revision)

    def _faults(self, job: MatrixJob, start: FleetStart) -> Iterator[Finding]:
        if start.launcher and self._is_missing(start.launcher):
            if self._has_folder_of(start.launcher) and self._is_sure_of_fleet(job, start):
                yield self._missing(job, "launcher", [start.launcher])
            return
        if start.launcher:
            yield from self._text_faults(start.launcher, None)
        if not (start.is_followed and start.script_names):
            return
        if start.scripts:
            yield from self._text_faults(start.scripts[0], start.launcher or "")
            return
        names = start.script_names
        if all(map(self._is_missing, names)) and any(map(self._has_folder_of, names)):
            yield self._missing(job, "script", names)

    def _has_folder_of(self, path: str) -> bool:
        return posixpath.dirname(path) in self._tree.folders

    def _is_sure_of_fleet(self, job: MatrixJob, start: FleetStart) -> bool:
        """Of a label that the runners file lacks, only a cluster's tells its runners' names."""
        runners, label = self._fleet.runners, job.runner
        if not start.fleet or start.fleet not in (start.launcher or "") or runners.knows(label):
            return True
        named_after_their_cluster = all(
            name.startswith(cluster.removeprefix(CLUSTER))
            for cluster, names in runners.labels.items()
            for name in names
            if cluster.startswith(CLUSTER)
        )
        stem = (start.launcher or "").rpartition(start.fleet)[0] + start.fleet
        has_longer_name = any(path.startswith(stem) for path in self._tree.entries)
        return label.startswith(CLUSTER) and named_after_their_cluster and not has_longer_name

    def _missing(self, job: MatrixJob, what: str, paths: Iterable[str]) -> Finding:
        first, *others = paths
        folder, name = posixpath.split(first)
        guess = did_you_mean(name, self._project.revision.names(folder))
        nor = (
            f", nor {listing(f'`{posixpath.basename(path)}`' for path in others)}" if others else ""
        )
        message = (
            f"Its jobs would fail at once: there is no {what} `{first}`{nor}. "
            f"Add it, or correct the config. {guess}"
        )
        finding = self._fleet.config(job.config_key).finding("missing-script", "", message.strip())
        return replace(finding, cause=first)

    def _find_text_faults(self, started: str, launcher: str | None) -> list[Finding]:
        """The faults of a script and of what it sources. `launcher` runs it, unless it is one."""
        faults: list[Finding] = []
        # A job's own script may run in a container, from any folder.
        workspace = self._project.folder if launcher is None else None
        waiting = [started] if started.endswith((".sh", ".bash")) else []
        seen = set(waiting)
        while waiting:
            path = waiting.pop()
            script = self._project.revision.read(path) or b""
            if fault := self._syntax_fault(script):
                message = f"Bash cannot parse this script: {fault.reason}. {fault.remedy}"
                faults.append(Finding("script-syntax", "error", path, fault.line, message, path))
                continue
            text = script.decode(errors="replace")
            for line, sourced in sourced_files(text, path, started, workspace):
                if sourced in seen:
                    continue
                seen.add(sourced)
                if not self._is_missing(sourced):
                    waiting.append(sourced)
                elif not self._may_be_made(sourced, [path, started, launcher or started]):
                    message = f"This line sources `{sourced}`, which is not there. Add it."
                    faults.append(
                        Finding("missing-script", "error", path, line, message, path, sourced)
                    )
            if re.search(r"\b(cd|pushd)\b", self.starts.code(path) or ""):
                workspace = None
        return faults

    def _may_be_made(self, path: str, scripts: list[str]) -> bool:
        """Whether the job may write, fetch or test for the file before it sources it."""
        if not (path.endswith((".sh", ".bash")) and self._has_folder_of(path)):
            return True
        lines = (
            line for script in scripts for line in (self.starts.code(script) or "").split("\n")
        )
        name = posixpath.basename(path)
        return any(name in line and not re.match(r"\s*(source|\.)\s", line) for line in lines)
