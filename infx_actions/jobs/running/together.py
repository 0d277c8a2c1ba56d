"""What one workflow job runs: one job, or all the points that share its server."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.core.text import listing
from infx_actions.jobs.dispatch.names import job_title
from infx_actions.jobs.machine.host import Host
from infx_actions.jobs.running.launch import Launch
from infx_actions.jobs.running.prepare import PreparedJob
from infx_actions.jobs.running.process import Cancelled
from infx_actions.jobs.running.uploads import Upload
from infx_actions.jobs.serving.launcher import BuiltInLauncher


class JointLaunch:
    """One launch of all the jobs that share a server.

    An action cannot upload in a loop, so the leader's artifacts hold the files of all.
    """

    def __init__(
        self,
        jobs: Sequence[PreparedJob],
        inherited: Mapping[str, str],
        staging: Path,
        say: Callable[[str], None],
        host: Host,
    ) -> None:
        """The first of `jobs` is the leader."""
        built_in = BuiltInLauncher(jobs)
        self._launches = [Launch(job, inherited, staging, say, host, built_in) for job in jobs]
        self._say = say

    def run(self) -> None:
        """Returns only if every job has passed. One that fails does not stop the others."""
        if len(self._launches) == 1:
            self._launches[0].run()
            return
        failed = []
        for launch in self._launches:
            title = job_title(launch.job)
            try:
                launch.run()
            except Cancelled:
                raise
            except InfxError as error:
                failed.append(f"`{title}`")
                self._say(f"{title} failed: {error}")
        if failed:
            raise InfxError(
                f"Of {len(self._launches)} points, {listing(failed)} failed. The causes are above, "
                "and the rows of the others are kept."
            )

    @property
    def is_retriable(self) -> bool:
        """A second try runs every point, and must replace no measurement."""
        return all(launch.is_retriable for launch in self._launches)

    def uploads(self) -> list[Upload]:
        joined: dict[str, Upload] = {}
        for upload in (each for launch in self._launches for each in launch.uploads()):
            first = joined.setdefault(upload.step, upload)
            patterns = list(dict.fromkeys([*first.patterns, *upload.patterns]))
            joined[upload.step] = first._replace(patterns=patterns)
        return list(joined.values())
