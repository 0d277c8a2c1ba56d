import json
import os
import random

import pytest

from infx_actions import api
from infx_actions.core.errors import InputError
from infx_actions.core.git import Git
from infx_actions.core.project import local_project, open_project
from infx_actions.core.revisions import Commit
from infx_actions.jobs.dispatch.jobs import RunFacts
from infx_actions.jobs.inputs import tree
from infx_actions.jobs.inputs.keys import job_inputs
from infx_actions.planning.job import Job
from infx_actions.planning.serving import Serving
from tests.support.fleets import CHANGELOG, MASTER, RUNNERS, config
from tests.support.repository import Repository
from tests.support.scripted_project import (
    AGENTIC_SCRIPT,
    CONFIGS,
    FILES,
    LAUNCHER,
    LIBRARY,
    OTHER_SCRIPT,
    RECIPE,
    RECIPES,
    SCRIPT,
    recipe_config,
    sweeping,
)

LAUNCHING = {
    LAUNCHER,
    "runners/slurm.sh",
    "runners/inject.py",
    "runners/injectors/__init__.py",
    "runners/injectors/vllm.py",
}
CLIENT = {"utils/process_result.py", "utils/bench_serving/client.py"}
OWN = {SCRIPT, LIBRARY, "benchmarks/single_node/chat/tiny.jinja"}
PATCH = "benchmarks/single_node/agentic/patches/tiny.diff"
READS = {
    "alpha": LAUNCHING | OWN | CLIENT,
    "alpha eval": LAUNCHING | OWN | {"utils/evals/gsm8k.yaml"},
    "agent": LAUNCHING | {AGENTIC_SCRIPT, PATCH, LIBRARY, "utils/agentic/aggregate.py"},
    "split": LAUNCHING | CLIENT | {RECIPE, f"{RECIPES}/configs/prepare.sh"},
}


@pytest.fixture
def repository(tmp_path):
    return Repository.create(tmp_path, FILES)


def rows_of(repository):
    rows = {
        row["model"].removeprefix("acme/"): row | {"run-eval": False}
        for row in api.expand(api.load(repository.root))
    }
    return rows | {"alpha eval": rows["alpha"] | {"run-eval": True, "eval-only": True}}


def inputs(repository, run=None, rows=None):
    git, rows = Git(repository.root), rows or rows_of(repository)
    project = open_project(Commit(git, git.commit("HEAD")))
    return dict(zip(rows, job_inputs(project, map(Job, rows.values()), run), strict=True))


def changed(before, after):
    return {name for name in READS if before[name].key != after[name].key}


def test_each_kind_of_job_reads_its_own_files(repository):
    found = inputs(repository)
    assert {name: set(found[name].files) for name in READS} == READS
    assert not any(job.outside or job.unknown for job in found.values())


def test_a_job_that_benchmarks_and_evaluates_reads_the_files_of_both(repository):
    rows = {"both": rows_of(repository)["alpha"] | {"run-eval": True}}
    assert set(inputs(repository, rows=rows)["both"].files) == READS["alpha"] | READS["alpha eval"]


def test_any_edit_of_any_file_changes_the_keys_of_its_readers(repository):
    chance, rows = random.Random(18), rows_of(repository)
    before = inputs(repository, rows=rows)
    for path in sorted(set().union(*READS.values())):
        file, edit = repository.root / path, chance.choice(["text", "mode", "link", "removal"])
        if edit == "text":
            file.write_text(file.read_text() + chance.choice(["\n", "# Why.\n", "true\n"]))
        elif edit == "mode":
            file.chmod(0o755)
        elif edit == "link":
            file.rename(f"{file}.real")
            file.symlink_to(f"{file.name}.real")
        else:
            file.unlink()
        repository.commit()
        readers = {name for name, files in READS.items() if path in files}
        assert changed(before, inputs(repository, rows=rows)) == readers, (path, edit)
        repository.git("reset", "-q", "--hard", "HEAD~1")


def test_every_field_of_a_row_is_in_its_key(repository):
    row = rows_of(repository)["alpha"]
    edits = {name: value + "x" for name, value in row.items() if type(value) is str}
    edits |= {name: value + 1 for name, value in row.items() if type(value) is int}
    rows = {"same": row} | {name: row | {name: value} for name, value in edits.items()}
    assert len({job.key for job in inputs(repository, rows=rows).values()}) == len(rows)


def test_what_no_job_reads_changes_no_key(repository):
    before = inputs(repository)
    unread = ["README.md", "utils/evals/EVALS.md", "utils/bench_serving/test_client.py"]
    unread += [OTHER_SCRIPT, "runners/unused.sh", "runners/launch_h200-b.sh"]
    repository.commit(
        dict.fromkeys([*unread, f"{RECIPES}/kept/two.yaml"], "other: true\n")
        | sweeping("alpha")
        | {MASTER: CONFIGS + config("more"), "infx.yaml": "dispatch: {usual-job-minutes: 5}\n"}
    )
    assert changed(before, inputs(repository)) == set()


def test_a_file_that_only_an_error_message_names_is_no_input(repository):
    text = 'echo "Error: see runners/unused.sh" >&2\necho "Error: $(cat runners/why.sh)"\n'
    repository.commit({SCRIPT: text, "runners/why.sh": ""})
    files = inputs(repository)["alpha"].files
    assert ("runners/unused.sh" in files, "runners/why.sh" in files) == (False, True)


def test_settings_and_options_count_where_they_reach_a_job(repository):
    before = inputs(repository)
    assert changed(before, inputs(repository, RunFacts(agentx_fast=True))) == {"agent"}
    assert changed(before, inputs(repository, RunFacts(variables={"A": "1"}))) == set(READS)
    assert changed(before, inputs(repository, RunFacts(pr_number=7, head_sha="abc"))) == set()
    rule = "dispatch: {jobs: [{when: {eval: true}, variables: {EVAL_LIMIT: '5'}}]}\n"
    repository.commit({"infx.yaml": rule})
    assert changed(before, inputs(repository)) == {"alpha eval"}


@pytest.mark.parametrize(("path", "readers"), [("utils/aiperf", {"agent"}), ("vendor", set(READS))])
def test_a_submodules_commit_counts(repository, path, readers):
    def pinned(digit):
        repository.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},{path}")
        repository.git("commit", "-qm", "Pin")
        return inputs(repository)

    assert changed(pinned("1"), pinned("2")) == readers


def test_a_link_counts_with_its_target_and_one_that_leaves_is_outside(repository):
    (repository.root / LAUNCHER).unlink()
    (repository.root / LAUNCHER).symlink_to("launch_h200-b.sh")
    (repository.root / "utils/agentic/traces").symlink_to("/mnt/traces")
    repository.commit()
    found = inputs(repository)
    assert set(found["alpha"].files) == READS["alpha"] | {"runners/launch_h200-b.sh"}
    assert (found["alpha"].outside, found["agent"].outside) == ((), ("utils/agentic/traces",))


def test_a_recipe_from_elsewhere_is_outside(repository):
    repository.commit({MASTER: CONFIGS + recipe_config("far", "recipes/h200/far.yaml:base")})
    assert inputs(repository)["far"].outside == ("recipes/h200/far.yaml",)


def test_a_label_counts_the_launcher_of_each_of_its_fleets(repository):
    row = rows_of(repository)["alpha"]
    rows = {label: row | {"runner": label} for label in ("h200", "h200-b", "h200-b_00")}
    launchers = {
        label: [path for path in job.files if "launch_" in path]
        for label, job in inputs(repository, rows=rows).items()
    }
    other = "runners/launch_h200-b.sh"
    assert launchers == {"h200": [LAUNCHER, other], "h200-b": [other], "h200-b_00": [other]}


@pytest.mark.parametrize(
    "files",
    [
        {LIBRARY: None},
        {LAUNCHER: None},
        {LAUNCHER: 'exec "$(pick_a_script)"\n'},
        {SCRIPT: None},
        {"infx.yaml": "dispatch: {runs-on: [ubuntu-latest]}\n"},
    ],
)
def test_where_inputs_are_not_known_everything_counts(repository, files):
    repository.commit(files)
    job = inputs(repository)["alpha"]
    assert job.unknown
    assert {OTHER_SCRIPT, "runners/unused.sh", RECIPE} <= set(job.files)
    assert not {MASTER, CHANGELOG, "infx.yaml"} & set(job.files)
    # Only InferenceX's profile, which its library gives away, says that no job reads these.
    documents = {"README.md", "utils/bench_serving/test_client.py"}
    assert documents & set(job.files) == (documents if LIBRARY in files else set())


def test_a_repository_declares_its_own_inputs(repository):
    settings = """
dispatch:
  launcher: [python3, -m, lab.start]
  post-process: []
  inputs:
    own: ["models/{MODEL_PREFIX}", "!*.bak"]
"""
    files = dict.fromkeys(["models/tiny/a", "models/tiny/a.bak", "models/huge/a", "lab/b.py"], "")
    repository.commit(files | {LIBRARY: None, "infx.yaml": settings, "lab/start.py": "import b\n"})
    assert inputs(repository)["alpha"].files == ("lab/b.py", "lab/start.py", "models/tiny/a")
    repository.commit({"infx.yaml": settings.replace("MODEL_PREFIX", "MODEL_PREFX")})
    with pytest.raises(InputError, match=r"infx.yaml:\d.*MODEL_PREFX.*MODEL_PREFIX"):
        inputs(repository)


def test_novembers_jobs_read_the_launchers_package_and_their_recipe(repository):
    package = ["infx/launch/run.py", "infx/evals/task.yaml", "infx/bench_serving/client.py"]
    repository.commit(dict.fromkeys(package, ""))
    found = inputs(repository)
    assert set(package) - set(found["split"].files) == {"infx/evals/task.yaml"}
    assert set(package) <= set(found["alpha eval"].files)
    assert [path for path in found["split"].files if "/kept/" in path] == [RECIPE]


def test_a_clean_working_tree_has_the_keys_of_its_commit(repository):
    rows = rows_of(repository).values()
    assert job_inputs(local_project(repository.root), map(Job, rows)) == [
        *inputs(repository).values()
    ]


def test_the_command_lists_every_planned_job(repository):
    repository.commit(sweeping("alpha"))
    refs = ("--base-ref", "HEAD~1", "--head-ref", "HEAD")
    jobs = json.loads(repository.infx("inputs", *refs).stdout)["jobs"]
    expected = [READS["alpha eval" if job["row"].get("eval-only") else "alpha"] for job in jobs]
    assert [set(job["files"]) for job in jobs] == expected
    assert READS["alpha eval"] in expected
    assert len({job["key"] for job in jobs}) == len(jobs)
    assert f"reads {SCRIPT}" in repository.infx("inputs", "--format", "table").stdout


@pytest.mark.parametrize(
    ("path", "written"),
    [
        ("data/prompts (1).jsonl", '"$HERE/data/prompts (1).jsonl"'),
        ("my data/a.jsonl", r"my\ data/a.jsonl"),
        ("data/tp=4,ep=2.json", "--file=data/tp=4,ep=2.json"),
        ("data/提示、长.txt", "data/提示、长.txt"),
    ],
)
def test_a_file_counts_whatever_its_name_holds(repository, path, written):
    repository.commit({path: "", SCRIPT: f"serve {written}\n"})
    found = inputs(repository)
    assert [name for name in READS if path in found[name].files] == ["alpha", "alpha eval"]


def test_two_stars_also_stand_for_no_folder(repository):
    files = dict.fromkeys(["lab/a.py", "lab/x/y/b.py", "lab/old.py", "lab/bold.py", "lab/c.sh"], "")
    settings = 'dispatch: {inputs: {own: ["lab/**/*.py", "!**/lab/**/old.py"]}}'
    repository.commit(files | {"infx.yaml": settings})
    read = set(inputs(repository)["alpha"].files) - READS["alpha"]
    assert read == {"lab/a.py", "lab/x/y/b.py", "lab/bold.py"}


@pytest.mark.parametrize("pattern", ["Lab", r"lab\a.py", "lab/*.{py,sh}", "labs/{MODEL_PREFIX}"])
def test_a_pattern_that_matches_nothing_makes_everything_count(repository, pattern):
    settings = f"dispatch: {{inputs: {{own: ['{pattern}']}}}}"
    repository.commit({"lab/a.py": "", "infx.yaml": settings})
    job = inputs(repository)["alpha"]
    assert f"`{pattern}`" in job.unknown
    assert "lab/a.py" in job.files


@pytest.mark.parametrize(
    "files",
    [
        {"infx.yaml": "measurement: {max-failed-share: 0.01}\n"},
        {"infx.yaml": "dispatch: {artifacts: {logs: {files: [other.log]}}}\n"},
        # The same launcher, which may go by the runner's name.
        {RUNNERS: FILES[RUNNERS].replace("h200-a_01", "h200-a-more_00")},
    ],
    ids=["measurement", "artifacts", "fleets"],
)
def test_what_reaches_a_job_through_no_file_is_in_its_key(repository, files):
    launcher = "dispatch: {launcher: [bash, runners/launch_h200-a.sh]}\n"
    repository.commit({"infx.yaml": launcher if RUNNERS in files else ""})
    before = inputs(repository)["alpha"]
    repository.commit(files)
    after = inputs(repository)["alpha"]
    assert (after.files, after.job) == (before.files, before.job)
    assert after.key != before.key


def test_a_configs_server_is_in_its_key(repository):
    row = rows_of(repository)["alpha"]
    jobs = [Job(row, serving=Serving(serve=f"serve --batch {size}")) for size in (1, 2)]
    first, second = job_inputs(local_project(repository.root), jobs)
    assert first.key != second.key


def key_on_disk(repository):
    return job_inputs(local_project(repository.root), [Job(rows_of(repository)["alpha"])])[0].key


def test_a_large_file_that_is_rewritten_at_the_same_size_changes_the_key(repository, monkeypatch):
    monkeypatch.setattr(tree, "_HASHED_BYTES", 0)
    before, file = key_on_disk(repository), repository.root / "runners/slurm.sh"
    file.write_text("exit\n")
    os.utime(file, (1, 1))
    assert key_on_disk(repository) != before


def test_an_edit_inside_a_clone_changes_the_key(repository):
    clone = Repository.create(repository.root / "engine", {"kernel.py": "slow"})
    before = key_on_disk(repository)
    clone.write({"kernel.py": "fast"})
    assert key_on_disk(repository) != before
