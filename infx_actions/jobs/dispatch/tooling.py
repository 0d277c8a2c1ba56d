"""The workflow's own copy of the code that cleans up and judges results, for another commit's jobs.

It travels in the plan's artifact, so a GPU job needs neither a second checkout nor a token.
"""

from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.core.files import read_bytes, write_bytes
from infx_actions.core.git import Git
from infx_actions.core.project import open_project
from infx_actions.core.revisions import Commit
from infx_actions.github.archive import ARCHIVE_BYTES, BadArchive, unpack
from infx_actions.jobs.dispatch.settings import dispatch_settings

_ARCHIVE = "tooling.zip"
_UNPACKED_BYTES = 8 * ARCHIVE_BYTES


def pack_tooling(git: Git, commit: str, output: Path) -> None:
    """Put `dispatch.tooling` of the workflow's commit in `output`, unless that is checked out."""
    if commit == git.commit("HEAD"):
        return
    project = open_project(Commit(git, commit))
    wanted = dispatch_settings(project.settings).tooling
    if paths := [path for path in wanted if project.revision.exists(project.path(path))]:
        tree = f"{commit}:{project.folder}"
        write_bytes(output / _ARCHIVE, git.run("archive", "--format=zip", tree, "--", *paths))


def unpacked_tooling(jobs_file: Path | None) -> Path | None:
    """The folder of the tooling that came with a jobs file; None if none did."""
    if not (jobs_file and (archive := jobs_file.with_name(_ARCHIVE)).exists()):
        return None
    folder = archive.resolve().with_suffix("")
    try:
        unpack(read_bytes(archive, most=ARCHIVE_BYTES), folder, _UNPACKED_BYTES)
    except BadArchive as error:
        raise InfxError(f"`{archive}` {error}. Re-run all jobs of the workflow.") from None
    return folder
