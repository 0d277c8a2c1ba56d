"""Fetching the artifacts that download-artifact misses, as it lists only 1,000 of a run's.

Each download through the API costs one of the token's 1,000 requests an hour, and those of
download-artifact cost none. So it goes first, and only what it missed is fetched here.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from infx_actions.core.errors import InfxError
from infx_actions.core.files import write_bytes
from infx_actions.github.archive import BadArchive, json_members
from infx_actions.github.client import GitHub
from infx_actions.sweeps.stored.listing import Artifact, download_archive, run_artifacts

LISTING_LIMIT = 1000
# An eval's artifact holds its samples too.
ARCHIVE_BYTES = 1024 * 1024 * 1024


def list_artifacts(github: GitHub, run_id: int) -> list[Artifact]:
    return list(run_artifacts(github, run_id).values())


def complete_folder(
    github: GitHub, artifacts: Sequence[Artifact], folder: Path, pattern: str, skip: Sequence[str]
) -> list[str]:
    """Make `folder` hold the JSON files that a download of `pattern` should have left there.

    Returns the names of the artifacts that were fetched.
    """
    matching = [found for found in artifacts if fnmatchcase(found.name, pattern)]
    # A lone download is unpacked flat, and each of several into a folder of its name.
    if len(matching) == 1:
        _unpack(github, matching[0], folder)
        return [matching[0].name]
    missing = [found for found in matching if not (folder / found.name).is_dir()]
    wanted = [found for found in missing if not any(fnmatchcase(found.name, p) for p in skip)]
    for artifact in wanted:
        for name, data in _unpack(github, artifact, folder / artifact.name).items():
            # If download-artifact saw only this one, it lies flat too, and would count twice.
            if (folder / name).is_file() and (folder / name).read_bytes() == data:
                (folder / name).unlink()
    return [artifact.name for artifact in wanted]


def _unpack(github: GitHub, artifact: Artifact, target: Path) -> dict[str, bytes]:
    try:
        if Path(artifact.name).name != artifact.name:
            raise BadArchive("has a name that is a path")
        archive = download_archive(github, artifact.id, ARCHIVE_BYTES)
        files = json_members(archive)
    except BadArchive as error:
        raise InfxError(f"The artifact `{artifact.name}` {error}. Run its job again.") from None
    for name, data in files.items():
        write_bytes(target / name, data)
    return files
