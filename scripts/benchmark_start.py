"""What the validator's action costs to start, here and at the first release.

    python scripts/benchmark_start.py [--rounds N] [--python PYTHON]

Each start checks a one-entry change to the example, in a new temporary folder, with no pip cache
and no bytecode. pip reads the folder of wheels that .ci/install-tools makes, so that no network is
timed. It exits 1 if a target is missed.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WHEELS = ROOT / ".ci/cache/wheels"
RELEASE = "26b12d5"
TARGET = 0.65
ACTION_PARTS = ("infx_actions", "schemas", "requirements", "scripts")
EXAMPLE = ROOT / "tests/product/released"


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def make_change(checkout: Path) -> None:
    checkout.mkdir()
    git(checkout, "init", "-b", "main")
    for folder in ("repository", "change"):
        shutil.copytree(EXAMPLE / folder, checkout, dirs_exist_ok=True)
        git(checkout, "add", "-A")
        git(checkout, "commit", "-m", folder)


def make_trees(scratch: Path) -> tuple[Path, Path]:
    """The action's files at the release, and in the working tree."""
    released, current = scratch / "released", scratch / "current"
    git(ROOT, "archive", "-o", str(scratch / "released.tar"), RELEASE, *ACTION_PARTS)
    released.mkdir()
    subprocess.run(["tar", "-xf", scratch / "released.tar", "-C", released], check=True)
    for part in ACTION_PARTS:
        shutil.copytree(ROOT / part, current / part, ignore=shutil.ignore_patterns("__pycache__"))
    return released, current


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def start(python: str, tree: Path, checkout: Path, kind: str, tools: Path, index: Path) -> float:
    """The CPU seconds of one job's first step, with all its processes."""
    with tempfile.TemporaryDirectory() as job:
        action = shutil.copytree(tree, Path(job, "action")) / "scripts/action.py"
        environment = {
            "PATH": os.environ["PATH"],
            "RUNNER_TEMP": job,
            "RUNNER_ENVIRONMENT": kind,
            "RUNNER_TOOL_CACHE": str(tools),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_CACHE_DIR": "1",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(index),
        }
        command = [python, "-I", str(action), "changelog", "check", "--format", "table"]
        command += ["--base-ref", "HEAD~1", "--head-ref", "HEAD", "--pr-number", "7"]
        before = children_cpu_seconds()
        done = subprocess.run(
            command, cwd=checkout, env=environment, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"The {kind} start of {tree.name} failed:\n{done.stdout}{done.stderr}")
        return children_cpu_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--python", default=sys.executable)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        checkout, no_wheels = scratch / "checkout", scratch / "no-wheels"
        no_wheels.mkdir()
        make_change(checkout)
        released, current = make_trees(scratch)
        cases = {
            f"First start at {RELEASE}": (released, "github-hosted", WHEELS),
            "First start": (current, "github-hosted", WHEELS),
            "First job on a self-hosted runner": (current, "self-hosted", WHEELS),
            # This one fails if it tries to install anything.
            "Second job there, with no index": (current, "self-hosted", no_wheels),
        }
        times: dict[str, list[float]] = {case: [] for case in cases}
        for round_number in range(options.rounds):
            tools = scratch / f"tools-{round_number}"
            for case, (tree, kind, index) in cases.items():
                times[case].append(start(options.python, tree, checkout, kind, tools, index))
    medians = {case: statistics.median(seconds) for case, seconds in times.items()}
    before = medians[f"First start at {RELEASE}"]
    for case, seconds in medians.items():
        print(f"{case:36}{seconds:6.2f} s{seconds / before:6.2f}")
    if medians["First start"] > TARGET * before:
        sys.exit(f"The first start takes more than {TARGET} of the release's.")


if __name__ == "__main__":
    main()
