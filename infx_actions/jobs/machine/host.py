"""The machine that runs jobs: it is checked before a server starts, and named in every row."""

import re
import shutil
import socket
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from infx_actions.core.project import Project
from infx_actions.jobs.machine.check import GpuNeed, free_gpus, of_label, use_of
from infx_actions.jobs.machine.checkout import MeasuredCommit
from infx_actions.jobs.machine.devices import Gpu, list_gpus, tool_output
from infx_actions.jobs.machine.labels import names_a_model
from infx_actions.jobs.machine.visible import visible_gpus
from infx_actions.jobs.machine.watch import GpuWatch
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.measurements.points.provenance import Devices, Provenance
from infx_actions.planning.configs.runners import CLUSTER, load_runners

# What a launcher may leave in the job's folder, with the keys that only it can know.
PROVENANCE_FILE = "provenance.json"
_DIGEST = re.compile(r"@(sha256:[0-9a-f]{64})")
_LOOPBACK = re.compile(r"(\w+://)?(localhost|127\.[0-9.]+|0\.0\.0\.0|\[::1\])([:/]|$)", re.I)


class Host:
    """One serves all the jobs of a run, since a server may stay up for several of them."""

    def __init__(self, project: Project, commit: MeasuredCommit) -> None:
        has_runners = project.read(project.layout.runners) is not None
        self._nodes = load_runners(project).nodes if has_runners else {}
        self._commit = commit
        # Those of the latest server, as far as they are known.
        self._gpus: Sequence[Gpu] = ()
        self._watch = GpuWatch((), {})

    def check(
        self,
        job: PreparedJob,
        environment: Mapping[str, str],
        say: Callable[[str], None],
        url: str = "",
    ) -> None:
        """Raises an `InputError` unless the machine is fit for the job's server.

        Call it before a server starts, or with the `url` of the running one that is measured.
        """
        self._gpus, self._watch = (), GpuWatch((), {})
        if job.is_multinode or not job.settings.check_machine:
            return
        if url:
            self._gpus = _gpus_behind(url, job.runner, environment)
        elif not _is_login_node(environment):
            self._gpus = free_gpus(self._need(job, environment), environment)
            self._watch = GpuWatch(self._gpus, environment)
            if not self._gpus and names_a_model(job.runner):
                say(f"warning: This machine shows no GPU, so nothing confirms `{job.runner}`.")

    @contextmanager
    def watching(self, job: PreparedJob) -> Iterator[None]:
        """Ends with an `InputError` if the server took other than the job's count of GPUs."""
        with self._watch.watching():
            yield
        if not job.is_eval:
            self._watch.require(job.gpu_count)

    def provenance(self, job: PreparedJob, stated: Provenance) -> Provenance:
        """That of a job which has just ended. `stated` is what its launcher said of the server."""
        kinds = Counter((gpu.model, gpu.memory_mib, gpu.driver) for gpu in self._gpus if gpu.model)
        devices = (
            Devices(model, n, memory, driver) for (model, memory, driver), n in kinds.items()
        )
        pinned = _DIGEST.search(job.image)
        return replace(
            stated,
            time=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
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
        is_whole = node and "SLURMD_NODENAME" not in environment
        return GpuNeed(job.runner, job.gpu_count, node.gpus if node and is_whole else None)


def image_digest(image: str, environment: Mapping[str, str]) -> str:
    """The registry's digest of an image that Docker has pulled. Empty for one built here."""
    command = ("docker", "image", "inspect", "--format", "{{json .RepoDigests}}", "--", image)
    found = _DIGEST.search(tool_output(environment, *command))
    return found[1] if found else ""


def _is_login_node(environment: Mapping[str, str]) -> bool:
    """Whether Slurm would take the server elsewhere. It sets the variable on compute nodes."""
    path = environment.get("PATH")
    has_slurm = any(shutil.which(name, path=path) for name in ("srun", "sbatch"))
    return has_slurm and "SLURMD_NODENAME" not in environment


def _gpus_behind(url: str, label: str, environment: Mapping[str, str]) -> list[Gpu]:
    """A running server's GPUs: those in use, if it is on this machine."""
    if not _LOOPBACK.match(url):
        return []
    return of_label(list(filter(use_of, visible_gpus(list_gpus(environment), environment))), label)
