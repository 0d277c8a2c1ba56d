"""A repository as the first release left it. tests/product/released/README.md describes it."""

import json
import shutil

from tests.support.commands import ROOT
from tests.support.repository import Repository

RELEASED = ROOT / "tests/product/released"


def released_repository(root):
    shutil.copytree(RELEASED / "repository", root)
    repository = Repository.create(root)
    repository.commit(message="Start")
    return repository


def released_files(folder):
    """The files below a folder of the release, by path."""
    files = (path for path in (RELEASED / folder).rglob("*") if path.is_file())
    return {str(path.relative_to(RELEASED / folder)): path.read_bytes() for path in files}


def released_json(path):
    return json.loads((RELEASED / path).read_text())
