"""Runs this tree's `infx` with the locked packages that the command needs.

Packages are unpacked from wheels into the job's temporary folder, in parts: those that every
command uses at once, and each large one when it is first imported. The machine's Python is left
alone.

A self-hosted runner keeps the wheels between jobs. Pull-request code runs there and can write to
that store, so no job imports from it: each checks the wheels against the lock's hashes and unpacks
its own copy.
"""

import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, NoReturn

ROOT = Path(__file__).resolve().parent.parent
# The packages that wait until they are imported, by module. All other direct ones come at once.
ON_DEMAND = {
    "ghapi": ("ghapi", "httpx2"),
    "httpx2": ("ghapi", "httpx2"),
    "markdown_it": ("markdown-it-py",),
    "pynvml": ("nvidia-ml-py",),
    "tree_sitter": ("tree-sitter", "tree-sitter-bash"),
    "tree_sitter_bash": ("tree-sitter", "tree-sitter-bash"),
}
# Wheels that suit one of these may not suit another.
INTERPRETER = f"{sysconfig.get_config_var('SOABI')}-{sysconfig.get_platform()}"
RUNNER_VARIABLES = ("RUNNER_TEMP", "RUNNER_TOOL_CACHE", "RUNNER_ENVIRONMENT")
# Only pip knows which of the conditional packages a machine needs, so the store lists them.
WHEEL_LIST = "wheels.txt"
DAY = 24 * 3600

# By file name.
Wheels = dict[str, bytes]


def fail(message: str) -> NoReturn:
    print(f"::error title=infx::{message}", file=sys.stderr)
    sys.exit(3)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Pin(NamedTuple):
    """One package of a lock."""

    name: str
    # The requirement with its hashes, as pip reads it.
    text: str
    needed_by: set[str]

    @property
    def is_conditional(self) -> bool:
        return ";" in self.text


class Part(NamedTuple):
    """Packages that are installed together."""

    name: str
    pins: list[Pin]

    @property
    def requirements(self) -> str:
        return "".join(pin.text for pin in self.pins)

    @property
    def folder_name(self) -> str:
        return f"{self.name}-{sha256(self.requirements.encode())[:16]}"


def read_lock(name: str) -> list[Pin]:
    lock = (ROOT / f"requirements/{name}.txt").read_text()
    pins = []
    for block in re.findall(r"(?m)^\w.*\n(?: .*\n)*", lock):
        text, _, comment = block.partition("    # via")
        needed_by = set(re.findall(r"[\w-]+", comment))
        pins.append(Pin(text.partition("==")[0], text, needed_by))
    return pins


def with_dependencies(pins: list[Pin], names: Iterable[str]) -> list[Pin]:
    wanted = set(names)
    while more := {pin.name for pin in pins if pin.needed_by & wanted} - wanted:
        wanted |= more
    return [pin for pin in pins if pin.name in wanted]


def core_part(pins: list[Pin]) -> Part:
    direct = {pin.name for pin in pins if "infx-actions" in pin.needed_by}
    waiting = {package for packages in ON_DEMAND.values() for package in packages}
    return Part("core", with_dependencies(pins, direct - waiting))


def extra_part(name: str, pins: list[Pin]) -> Part:
    extra = read_lock(name)
    known = {pin.name for pin in pins}
    added = {pin.name for pin in extra if pin.name not in known}
    return Part(name, with_dependencies(extra, added))


@contextmanager
def whole_folder(target: Path) -> Iterator[Path]:
    """A folder to fill, which takes the target's name only when it is complete."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="draft-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        draft.mkdir()
        yield draft
        try:
            draft.rename(target)
        except OSError:
            # Another job may have been quicker, which is as good.
            if not target.is_dir():
                raise


def find_pip(scratch: Path) -> list[str]:
    python = [sys.executable, "-I"]
    has_pip = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pip'))"
    if subprocess.call([*python, "-c", has_pip]) == 0:
        return [*python, "-m", "pip"]
    venv = [*python, "-m", "venv", str(scratch / "venv")]
    if find_spec("ensurepip") and subprocess.call(venv, stdout=sys.stderr) == 0:
        return [str(scratch / "venv/bin/python"), "-I", "-m", "pip"]
    python3_x = f"python3.{sys.version_info.minor}"
    fail(
        f"{sys.executable} has neither pip nor ensurepip. Install one (`apt install "
        f"{python3_x}-venv`, `dnf install {python3_x}-pip`), or add actions/setup-python before "
        "this step."
    )


def download(part: Part, job_folder: Path) -> Wheels:
    """pip checks the hashes, and builds a wheel where the lock has none for this machine."""
    # These would add to the lock's requirements, or stop pip outside a venv.
    steering = ("PYTHON", "PIP_CONSTRAINT", "PIP_REQUIRE")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(steering)}
    with tempfile.TemporaryDirectory(prefix="download-", dir=job_folder) as name:
        scratch = Path(name)
        (scratch / "requirements.txt").write_text(part.requirements)
        command = [*find_pip(scratch), "wheel", "--quiet", "--disable-pip-version-check"]
        command += ["--no-cache-dir", "--require-hashes", "--no-deps"]
        command += ["-r", str(scratch / "requirements.txt"), "--wheel-dir", name]
        if subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=environment):
            fail(
                f"Could not install {', '.join(pin.name for pin in part.pins)}; the log above says "
                "why. The runner needs a package index, or PIP_NO_INDEX=1 and PIP_FIND_LINKS set "
                "to a folder with the wheels of requirements/actions.txt and report.txt."
            )
        return {file.name: file.read_bytes() for file in scratch.glob("*.whl")}


def match_the_lock(wheels: Wheels, part: Part) -> bool:
    by_hash = {h: pin.name for pin in part.pins for h in re.findall(r"sha256:(\w+)", pin.text)}
    found = {by_hash.get(sha256(data)) for data in wheels.values()}
    required = {pin.name for pin in part.pins if not pin.is_conditional}
    return None not in found and required <= found


class Store:
    """The wheels that a runner keeps between jobs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, part: Part) -> Wheels | None:
        # What is checked is what is unpacked: the files are not read a second time.
        folder = self.folder / part.folder_name
        try:
            names = (folder / WHEEL_LIST).read_text().split()
            wheels = {name: (folder / name).read_bytes() for name in names}
        except (OSError, ValueError):
            return None
        return wheels if match_the_lock(wheels, part) else None

    def keep(self, part: Part, wheels: Wheels) -> None:
        if not match_the_lock(wheels, part):
            self._warn("a package was built from source, so no later job could check it")
            return
        if self.read(part):
            return
        try:
            shutil.rmtree(self.folder / part.folder_name, ignore_errors=True)
            with whole_folder(self.folder / part.folder_name) as draft:
                for name, data in wheels.items():
                    (draft / name).write_bytes(data)
                (draft / WHEEL_LIST).write_text("\n".join(wheels))
        except OSError as error:
            self._warn(str(error))
        self._remove_drafts_of_killed_jobs()

    def _remove_drafts_of_killed_jobs(self) -> None:
        with suppress(OSError):
            for draft in self.folder.glob("draft-*"):
                if draft.stat().st_mtime < time.time() - DAY:
                    shutil.rmtree(draft)

    def _warn(self, why: str) -> None:
        message = f"The packages are not kept in {self.folder}: {why}. Each job fetches them again."
        print(f"::warning title=infx::{message}", file=sys.stderr)


class Environment:
    """The packages of one job, which all its actions share."""

    def __init__(self, folder: Path, store: Store | None) -> None:
        self.folder, self.store = folder, store

    def has(self, part: Part) -> bool:
        return (self.folder / part.folder_name).is_dir()

    def add(self, part: Part) -> None:
        if not self.has(part):
            try:
                self._unpack(part)
            except OSError as error:
                fail(f"Could not install into {self.folder}: {error}. Check its free space.")
        if str(self.folder / part.folder_name) not in sys.path:
            sys.path.append(str(self.folder / part.folder_name))

    def _unpack(self, part: Part) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        wheels = self.store.read(part) if self.store else None
        if wheels is None:
            wheels = download(part, self.folder)
            if self.store:
                self.store.keep(part, wheels)
        with whole_folder(self.folder / part.folder_name) as draft:
            for data in wheels.values():
                zipfile.ZipFile(io.BytesIO(data)).extractall(draft)


class InstallOnImport:
    """An import hook that finds nothing itself: it adds the package for the usual search."""

    def __init__(self, environment: Environment, pins: list[Pin]) -> None:
        self.environment, self.pins = environment, pins

    def find_spec(self, module: str, *_: object, **__: object) -> None:
        if packages := ON_DEMAND.get(module):
            self.environment.add(Part(packages[0], with_dependencies(self.pins, packages)))


def write_shims(job_folder: Path) -> Path:
    """A folder holding our command, so that a launcher can call it too."""
    folder = job_folder / f"shim-{sha256(os.fsencode(ROOT))[:16]}"
    if not folder.exists():
        variables = [f"{name}={os.environ.get(name, '')}" for name in RUNNER_VARIABLES]
        command = ["env", *variables, sys.executable, "-I", "-S", str(ROOT / "scripts/start.py")]
        with whole_folder(folder) as draft:
            for name in ("infx", "infx-actions"):
                (draft / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
                (draft / name).chmod(0o755)
    return folder


def main() -> None:
    temp, tool_cache, runner_kind = (os.environ.get(name) for name in RUNNER_VARIABLES)
    if not temp:
        fail("RUNNER_TEMP is not set. Outside GitHub Actions, install the package and run infx.")
    store = None
    if tool_cache and runner_kind != "github-hosted":
        store = Store(Path(tool_cache, "infx-actions", INTERPRETER))
    environment = Environment(Path(temp, f"infx-{INTERPRETER}").absolute(), store)

    pins = read_lock("actions")
    everything = Part("all", pins)
    # A later job on this runner may need any package, when the index is out of reach.
    if runner_kind == "self-hosted" or environment.has(everything):
        environment.add(everything)
    else:
        environment.add(core_part(pins))
        sys.meta_path.insert(0, InstallOnImport(environment, pins))
    if sys.argv[1:2] == ["--extra"]:
        environment.add(extra_part(sys.argv[2], pins))
        del sys.argv[1:3]

    # Last on PATH, so that a repository's own `infx` wins.
    os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}:{write_shims(environment.folder)}"
    sys.path.insert(0, str(ROOT))
    from infx_actions.entry import main as run_infx

    run_infx()


if __name__ == "__main__":
    main()
