"""A real git repository in a temporary folder."""

import subprocess
from pathlib import Path

from tests.support.commands import clean_environment, infx


class Repository:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, files=None):
        """A repository on `main`, with one commit if there are files."""
        Path(root).mkdir(parents=True, exist_ok=True)
        repository = cls(root)
        repository.git("init", "-q", "-b", "main")
        if files:
            repository.commit(files, "Start")
        return repository

    def git(self, *arguments, check=True):
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.root,
            env=clean_environment(),
            capture_output=True,
            text=True,
            check=False,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Write text or bytes to each path; None removes it."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def infx(self, name, *arguments, **options):
        return infx(name, *arguments, cwd=self.root, **options)
