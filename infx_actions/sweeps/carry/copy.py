"""Fetching a carried job's artifacts, so that the action can upload them into this run."""

import shutil
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.github.archive import BadArchive, unpack
from infx_actions.github.client import GitHub
from infx_actions.jobs.dispatch.carried import JobOrigin
from infx_actions.jobs.running.uploads import SET_ASIDE, Upload
from infx_actions.sweeps.carry.artifacts import JOB_ARCHIVE_BYTES
from infx_actions.sweeps.stored.listing import download_archive

# Of a repository's 1,000 requests an hour, copies leave these to statuses and other sweeps.
RESERVED_REQUESTS = 300


def fetch_artifacts(
    github: GitHub, job_id: str, origin: JobOrigin, folder: Path
) -> dict[str, Upload]:
    """A carried job's artifacts, by kind.

    By kind. All are fetched before any is uploaded, so a result never lacks its logs.
    """
    uploads = {}
    # The action stops at an upload that fails, so the result goes last.
    in_order = sorted(origin.artifacts, key=lambda artifact: artifact.kind in SET_ASIDE)
    for number, artifact in enumerate(in_order, 1):
        step = f"artifact-{number}"
        archive = download_archive(github, artifact.id, JOB_ARCHIVE_BYTES)
        try:
            unpack(archive, folder / step, shutil.disk_usage(folder).free)
        except BadArchive as error:
            raise InfxError(
                f"The artifact `{artifact.name}` of {origin} {error}. Choose `Re-run all jobs`, or "
                "push again, and the job runs."
            ) from None
        if artifact.shared and artifact.kind in ("result", "raw"):
            _keep_only_files_of(job_id, folder / step)
        uploads[artifact.kind] = Upload(step, artifact.name, [str(folder / step)])
    return uploads


def _keep_only_files_of(job_id: str, folder: Path) -> None:
    """The other points that shared the server are carried, or measured again, on their own."""
    for file in folder.glob("*.json"):
        if not file.stem.endswith(f"_{job_id}"):
            file.unlink()
