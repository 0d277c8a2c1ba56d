"""The machine that runs jobs: it is checked before a server starts, and named in every row."""

import re
import shutil
import socket
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from infx_actions.core.project import Project
from infx_actions.jobs.machine.check import GpuNeed, free_gpus, no_gpu, of_label, use_of
from infx_actions.jobs.machine.checkout import measured_commit
from infx_actions.jobs.machine.devices import Gpu, installed_tool, list_gpus, tool_output
from infx_actions.jobs.machine.energy import EnergyMeter
from infx_actions.jobs.machine.labels import names_a_model
from infx_actions.jobs.machine.visible import choices_in, visible_gpus
from infx_actions.jobs.machine.watch import GpuWatch
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.measurements.clients.summary import ClientSummary
from infx_actions.measurements.points.provenance import Devices, Provenance
from infx_actions.planning.configs.runners import CLUSTER, load_runners

# What a launcher may leave in the job's folder, with the keys that only it can know.
PROVENANCE_FILE = "provenance.json"
_SLURM = ("srun", "sbatch")
# Slurm sets it only on the node that runs a job.
_COMPUTE_NODE = "SLURMD_NODENAME"
_DIGEST = re.compile(r"@(sha256:[0-9a-f]{64})")
_LOOPBACK = re.compile(r"(\w+://)?(localhost|127\.[0-9.]+|0\.0\.0\.0|\[::1\])([:/]|$)", re.I)


class Host:
    """One serves all the jobs of a run, since a server may stay up for several of them."""

    def __init__(self, project: Project, output: Path | None = None) -> None:
        """`output` is the folder of the run's results, which may lie in the checkout."""
        has_runners = project.read(project.layout.runners) is not None
        self._nodes = load_runners(project).nodes if has_runners else {}
        self._commit = measured_commit(project.revision, output)
        # Those of the latest server, as far as they are known.
        self._gpus: Sequence[Gpu] = ()
        self._watch = GpuWatch((), {})
        self._meter = EnergyMeter((), {})
        # Whether it was running already, so that its GPUs are all those in use.
        self._is_found_running = False

    def check(
        self, job: PreparedJob, environment: Mapping[str, str], say: Callable[[str], None]
    ) -> None:
        """Raises an `InputError` unless the machine is fit for the server that the job will use."""
        self._gpus, self._watch, self._meter = (), GpuWatch((), {}), EnergyMeter((), {})
        if job.is_multinode or not job.settings.check_machine:
            return
        environment = {**environment, **dict(job.serving.env), **choices_in(job.serving.serve)}
        if url := _running_server(job, environment):
            self._gpus = _gpus_behind(url, job.runner, environment)
        elif not _goes_through_slurm(job, environment):
            self._gpus = free_gpus(self._need(job, environment), environment)
            self._watch = GpuWatch(self._gpus, environment)
            if not self._gpus and names_a_model(job.runner):
                # A launcher of the user's own may take its server to another machine.
                if job.settings.is_built_in and (tool := installed_tool(environment)):
                    raise no_gpu(tool, job.runner)
                say(f"warning: This machine shows no GPU, so nothing confirms `{job.runner}`.")
        self._meter, self._is_found_running = EnergyMeter(self._gpus, environment), bool(url)

    @contextmanager
    def watching(self, job: PreparedJob) -> Iterator[None]:
        """Ends with an `InputError` if the server took other than the job's count of GPUs."""
        with self._watch.watching(), self._meter.reading():
            yield
        if not job.is_eval:
            self._watch.require(job.gpu_count)

    def energy(self, job: PreparedJob, run: ClientSummary) -> dict[str, Any]:
        """A row's keys for the energy of a run that has ended. Empty where that is not known."""
        in_use = [gpu.index for gpu in self._gpus]
        taken = in_use if self._is_found_running else self._watch.taken(job.gpu_count)
        return self._meter.row_keys(run, taken) if len(taken) == job.gpu_count else {}

    def provenance(self, job: PreparedJob, stated: Provenance) -> Provenance:
        """The provenance of a job that has just ended.

        That of a job which has just ended. `stated` is what its launcher said of the server.
        """
        kinds = Counter((gpu.model, gpu.memory_mib, gpu.driver) for gpu in self._gpus if gpu.model)
        devices = (
            Devices(model, n, memory, driver) for (model, memory, driver), n in kinds.items()
        )
        pinned = _DIGEST.search(job.image)
        return replace(
            stated,
            time=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            config=job.config_key,
            commit=self._commit.sha,
            dirty=self._commit.dirty,
            host=stated.host or socket.gethostname(),
            runner=job.placeholders["RUNNER_NAME"],
            devices=stated.devices or tuple(devices),
            image_digest=stated.image_digest or (pinned[1] if pinned else ""),
        )

    def _need(self, job: PreparedJob, environment: Mapping[str, str]) -> GpuNeed:
        node = self._nodes.get(job.runner) or self._nodes.get(CLUSTER + job.runner)
        # Slurm hides the GPUs that it gave to others.
        is_whole = node and _COMPUTE_NODE not in environment
        return GpuNeed(job.runner, job.gpu_count, node.gpus if node and is_whole else None)


def image_digest(image: str, environment: Mapping[str, str]) -> str:
    """The registry's digest of an image that Docker has pulled. Empty for one built here."""
    command = ("docker", "image", "inspect", "--format", "{{json .RepoDigests}}", "--", image)
    found = _DIGEST.search(tool_output(environment, *command))
    return found[1] if found else ""


def _running_server(job: PreparedJob, environment: Mapping[str, str]) -> str:
    """The address of the server that the job is told to measure. Empty if it starts its own."""
    if job.settings.is_built_in:
        return job.serving.url
    return environment.get("PARAM_BASE_URL") or environment.get("BASE_URL", "")


def _goes_through_slurm(job: PreparedJob, environment: Mapping[str, str]) -> bool:
    """Whether this is a login node, from which the job's server is sent to another."""
    if _COMPUTE_NODE in environment:
        return False
    if job.settings.is_built_in:
        return any(name in job.serving.serve for name in _SLURM)
    return any(shutil.which(name, path=environment.get("PATH")) for name in _SLURM)


def _gpus_behind(url: str, label: str, environment: Mapping[str, str]) -> list[Gpu]:
    """A running server's GPUs: those in use, if it is on this machine."""
    if not _LOOPBACK.match(url):
        return []
    return of_label(list(filter(use_of, visible_gpus(list_gpus(environment), environment))), label)
