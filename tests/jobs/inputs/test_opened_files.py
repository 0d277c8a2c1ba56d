"""An edit of any file that a job really opens changes its key."""

import os
import random
import subprocess
import sys
from dataclasses import replace

import pytest

from infx_actions.core.project import local_project
from infx_actions.jobs.inputs.keys import job_inputs
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.expansion.expand import expand
from tests.support.fleets import CHANGELOG, HARDWARE, MASTER, RUNNERS, config
from tests.support.repository import Repository

SETTINGS = "profile: plain\ndispatch:\n  launcher: [bash, launch.sh]\n"
DECLARED = f"{SETTINGS}  inputs: {{own: [launch.sh]}}\n"
FOLDERS = ["", "tests/", "tests/perf/", "docs/", ".github/", "my data/", "configs/old/", "a/b/c/"]
NAMES = ["README.md", "test_load.py", "conftest.py", "pytest.ini", ".env", "x-master.yaml", "提示"]
# Ways to print the file $FOLDER$NAME. Most never write its path in one piece.
OPENINGS = [
    'cat "{folder}{name}"',
    '(cd "./{folder}" && cat "{name}")',
    'n="{start}"; cat "{folder}${{n}}{end}"',
    'cat "$(printf %s "{reversed}" | {python} -c "print(input()[::-1])")"',
    'find "./{folder}" -maxdepth 1 -name "{name}" -exec cat {{}} +',
    """{python} -c 'print(open("{folder}" + "{start}" + "{end}").read())'""",
    'cat "$PARAM_FILE"',
]
BASE = {RUNNERS: HARDWARE, MASTER: config("alpha"), CHANGELOG: "", "infx.yaml": SETTINGS}


def inputs(repository):
    project = local_project(repository.root)
    return job_inputs(project, expand([Fleet(project).config("alpha")]))[0]


def opening(chance, path):
    folder, _, name = path.rpartition("/")
    parts = {"folder": folder and f"{folder}/", "name": name, "start": name[:1], "end": name[1:]}
    return chance.choice(OPENINGS).format(**parts, reversed=path[::-1], python=sys.executable)


@pytest.mark.parametrize("seed", range(12))
def test_with_no_inputs_declared_each_file_that_a_launcher_opens_is_in_its_key(tmp_path, seed):
    chance = random.Random(seed)
    paths = chance.sample([folder + name for folder in FOLDERS for name in NAMES], 8)
    lines = [opening(chance, path) for path in paths]
    lines += chance.sample([f"cat {MASTER}", f"cat {CHANGELOG}", "cat infx.yaml", "true"], 2)
    chance.shuffle(lines)
    files = BASE | dict.fromkeys(paths, "") | {"tests/helper.sh": "\n".join(lines[:5])}
    files[MASTER] = config("alpha", params=f"{{file: '{paths[0]}'}}")
    files["launch.sh"] = "\n".join(["set -e", ". tests/helper.sh", *lines[5:]])
    # What the launcher prints shows which files it opened.
    marks = {path: f"# mark {number}.\n" for number, path in enumerate(files)}
    files = {path: marks[path] + text for path, text in files.items()}
    repository = Repository.create(tmp_path, files)
    environment = os.environ | {"PARAM_FILE": paths[0], "PYTHONUTF8": "1"}
    printed = subprocess.check_output(["bash", "launch.sh"], cwd=tmp_path, env=environment).decode()
    opened = [path for path in files if marks[path] in printed]
    assert len(opened) >= 5
    keys = [inputs(repository).key]
    for path in [*opened, "launch.sh", "tests/helper.sh"]:
        repository.write({path: f"{files[path]}\n# Edited.\n"})
        keys.append(inputs(repository).key)
        assert keys[-1] != keys[-2], path


@pytest.mark.parametrize(
    ("line", "fields", "read"),
    [
        ("client --prompt prompts/system.md", {}, {"prompts/system.md"}),
        ("client --settings client.json", {}, {"client.json", "prompts/system.md"}),
        ("pytest tests/perf", {}, {"tests/perf/load.py"}),
        ("true", {"params": "{template: prompts/system.md}"}, {"prompts/system.md"}),
        ("true", {"params": "{folder: prompts}"}, {"prompts/system.md"}),
        ("true", {"params": "{flags: --template=prompts/system.md}"}, {"prompts/system.md"}),
        ("true", {"model": "prompts"}, {"prompts/system.md"}),
        ("docker build -t image engine", {}, {"engine/Makefile", "engine/kernel.c"}),
        ("cd engine\nmake -j", {}, {"engine/Makefile", "engine/kernel.c"}),
        ("docker run engine; echo we make engine", {}, set()),
        (f"yq . {MASTER}", {}, {MASTER}),
    ],
)
def test_with_inputs_declared_a_job_reads_what_it_names(tmp_path, line, fields, read):
    others = ["prompts/system.md", "tests/perf/load.py", "engine/Makefile", "engine/kernel.c"]
    files = dict.fromkeys(others, "") | {"client.json": '{"prompt": "prompts/system.md"}'}
    files |= {"infx.yaml": f'{DECLARED}  not-inputs: ["*.md", "tests/*"]\n', "launch.sh": line}
    repository = Repository.create(tmp_path, BASE | files | {MASTER: config("alpha", **fields)})
    assert set(inputs(repository).files) == {"launch.sh", *read}


@pytest.mark.parametrize(
    "line",
    [
        "docker build -t engine .",
        'podman build \\\n  -f engine/Dockerfile "$PWD"',
        "docker buildx build . --tag engine",
        "docker compose up --build",
        "pip install -e .",
    ],
)
def test_a_build_of_the_repository_reads_all_of_it(tmp_path, line):
    files = dict.fromkeys(["src/kernel.py", "engine/Dockerfile", "pyproject.toml"], "")
    repository = Repository.create(
        tmp_path, BASE | files | {"infx.yaml": DECLARED, "launch.sh": line}
    )
    assert set(inputs(repository).files) == {"launch.sh", RUNNERS, *files}


def test_a_configs_command_names_files_too(tmp_path):
    master = config("alpha", serve="bash tools/serve.sh $PORT")
    files = {
        MASTER: master,
        "tools/serve.sh": "cat tools/flags",
        "tools/flags": "",
        "launch.sh": "",
    }
    repository = Repository.create(tmp_path, BASE | files | {"infx.yaml": DECLARED})
    assert {"tools/serve.sh", "tools/flags"} <= set(inputs(repository).files)


@pytest.mark.parametrize("name", ["run-sweep.yml", "run-shard.yml"])
def test_an_edit_of_a_workflow_that_runs_the_job_changes_its_key(tmp_path, name):
    workflows = {f".github/workflows/{n}": "" for n in ("run-sweep.yml", "run-shard.yml", "ci.yml")}
    repository = Repository.create(
        tmp_path, BASE | workflows | {"infx.yaml": DECLARED, "launch.sh": ""}
    )
    before = inputs(repository).key
    repository.write({".github/workflows/ci.yml": "env: {FAST: 1}"})
    assert inputs(repository).key == before
    repository.write({f".github/workflows/{name}": "env: {FAST: 1}"})
    assert inputs(repository).key != before


def test_two_configs_with_the_same_rows_have_different_keys(tmp_path):
    job = inputs(Repository.create(tmp_path, BASE)).job
    twins = job_inputs(local_project(tmp_path), [job, replace(job, config_key="alpha-tuned")])
    assert twins[0].key != twins[1].key
