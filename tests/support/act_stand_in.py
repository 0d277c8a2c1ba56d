"""Stand-ins for the three actions that need github.com: `python act_stand_in.py NAME`.

They keep the rules that our workflows rely on: a checkout is shallow, artifact names are unique
and restricted, a named artifact must exist, and a lone download unpacks flat.
"""

import fnmatch
import glob
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

# Each action's inputs, with their defaults.
INPUTS = {
    "checkout": {
        "ref": "",
        "fetch-depth": "1",
        "persist-credentials": "true",
        "submodules": "false",
    },
    "upload-artifact": {"name": "", "path": "", "if-no-files-found": "warn", "overwrite": "false"},
    "download-artifact": {"name": "", "pattern": "", "path": ".", "run-id": "", "github-token": ""},
}


def write_action(name, folder):
    inputs = INPUTS[name]
    step = {
        "shell": "bash",
        "env": {_variable(key): f"${{{{ inputs.{key} }}}}" for key in inputs},
        "run": f"'{sys.executable}' -I '{__file__}' {name}",
    }
    action = {
        "name": name,
        "description": "A stand-in.",
        "inputs": {key: {"description": key, "default": value} for key, value in inputs.items()},
        "runs": {"using": "composite", "steps": [step]},
    }
    folder.mkdir(parents=True)
    (folder / "action.yml").write_text(json.dumps(action))


def _variable(key):
    return "STAND_IN_" + key.upper().replace("-", "_")


def _artifacts(run_id=""):
    return Path(os.environ["STAND_IN_ARTIFACTS"], run_id or os.environ["GITHUB_RUN_ID"])


def checkout(inputs):
    def git(*arguments):
        subprocess.run(["git", *arguments], check=True)

    git("init", "-q", "-b", "unborn")
    git("remote", "add", "origin", f"file://{os.environ['STAND_IN_ORIGIN']}")
    if inputs["fetch-depth"] == "0":
        git("fetch", "-q", "origin")
    depth = [] if inputs["fetch-depth"] == "0" else [f"--depth={inputs['fetch-depth']}"]
    git("fetch", "-q", *depth, "origin", inputs["ref"] or os.environ["GITHUB_SHA"])
    git("checkout", "-q", "FETCH_HEAD")
    if inputs["submodules"] != "false":
        git("-c", "protocol.file.allow=always", "submodule", "-q", "update", "--init")


def uploaded_files(patterns):
    """Each file, by its path in the artifact, which starts at the patterns' common ancestor."""
    files, searched = set(), []
    for line in patterns:
        pattern = os.path.abspath(line.removeprefix("!"))
        matches = [Path(match) for match in glob.glob(pattern, recursive=True)]
        found = {file for path in matches for file in (path, *path.rglob("*")) if file.is_file()}
        if line.startswith("!"):
            files -= found
        else:
            files |= found
            searched.append(os.path.dirname(pattern.split("*")[0]) if "*" in pattern else pattern)
    root = Path(os.path.commonpath(searched or ["/"]))
    return {str(f.relative_to(root.parent if root.is_file() else root)): f for f in files}


def upload_artifact(inputs):
    name, patterns = inputs["name"], inputs["path"].splitlines()
    if not name or re.search(r'["\\/:<>|*?\r\n]', name):
        sys.exit(f"The artifact name {name!r} is not valid.")
    files = uploaded_files(patterns)
    if not files:
        sys.exit("No files were found." if inputs["if-no-files-found"] == "error" else 0)
    target = _artifacts() / name
    if inputs["overwrite"] == "true":
        shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for inside, file in files.items():
        (target / inside).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target / inside)


def download_artifact(inputs):
    store = _artifacts(inputs["run-id"] if inputs["github-token"] else "")
    names = sorted(path.name for path in store.glob("*"))
    if inputs["name"] and inputs["name"] not in names:
        sys.exit(f"There is no artifact {inputs['name']}.")
    chosen = fnmatch.filter(names, inputs["name"] or inputs["pattern"] or "*")
    for name in chosen:
        target = Path(inputs["path"], name if len(chosen) > 1 else "")
        shutil.copytree(store / name, target, dirs_exist_ok=True)


if __name__ == "__main__":
    action = sys.argv[1]
    globals()[action.replace("-", "_")]({k: os.environ[_variable(k)] for k in INPUTS[action]})
