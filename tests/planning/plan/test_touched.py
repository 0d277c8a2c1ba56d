"""A change selects the configs that it touches, with no changelog."""

import pytest

from infx_actions.core.change import open_change
from infx_actions.core.errors import InputError
from infx_actions.jobs.inputs.keys import job_inputs
from infx_actions.planning.plan.planner import analyse
from tests.support.act_example import CHANGELOG, SMALL_CONFIG
from tests.support.repository import Repository

CONFIGS = "configs/small-master.yaml"
SETTINGS = "profile: plain\ndispatch: {launcher: [python3, launch.py]}\n"


def config(key, inputs, tp=2):
    text = SMALL_CONFIG.replace("small:\n", f"{key}:\n  inputs: {inputs}\n")
    return text.replace("tp: 2", f"tp: {tp}")


BOTH = config("cuda", "[src/, '!src/rocm', vendor/lib/csrc]") + config(
    "rocm", "['src/**/*.hip']", 4
)


def entry(key, option=""):
    return f"- config-keys: [{key}]\n  description: [Why]\n  pr-link: XXX\n  {option}\n"


@pytest.fixture
def repository(tmp_path):
    files = dict.fromkeys(["src/a.cu", "src/rocm/b.hip", "README.md", "launch.py"], "1\n")
    files |= {"infx.yaml": SETTINGS, CONFIGS: BOTH}
    files["configs/runners.yaml"] = "labels:\n  h200: [box_0]\nhardware: {}\n"
    repository = Repository.create(tmp_path, files)
    (tmp_path / "vendor/lib").mkdir(parents=True)
    pin(repository, "1")
    return repository


def pin(repository, digit):
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},vendor/lib")
    repository.git("commit", "-qm", "Pin the submodule")


def analysed(repository, files):
    repository.write(files)
    return analyse(open_change(repository.root, "main", None))


def swept(analysis):
    return sorted({job.config_key for job in analysis.jobs() if not job.is_eval})


@pytest.mark.parametrize(
    ("files", "keys"),
    [
        ({"src/a.cu": None}, ["cuda"]),
        ({"src/rocm/b.hip": "2\n"}, ["rocm"]),
        ({"src/new.hip": "2\n"}, ["cuda", "rocm"]),
        ({"README.md": "2\n", "src2/a.cu": "", CONFIGS: BOTH + "# A comment\n"}, []),
        ({CONFIGS: BOTH.replace("rocm:\n", "rocm:\n  env: {FAST: 1}\n")}, ["rocm"]),
        ({"src/a.cu": "2\n", CHANGELOG: entry("rocm")}, ["cuda", "rocm"]),
        ({"src/a.cu": "2\n", CHANGELOG: entry("cuda", "evals-only: true")}, ["cuda"]),
    ],
)
def test_a_change_selects_what_it_touches(repository, files, keys):
    assert swept(analysed(repository, files)) == keys


def test_a_submodule_that_moves_selects_the_configs_that_reach_into_it(repository):
    pin(repository, "2")
    assert swept(analyse(open_change(repository.root, "main~1", "main"))) == ["cuda"]


def test_a_config_that_is_named_and_touched_runs_once(repository):
    touched = analysed(repository, {"src/a.cu": "2\n"}).jobs()
    both = analysed(repository, {CHANGELOG: entry("cuda")}).jobs()
    assert [job.row for job in both] == [job.row for job in touched]


def test_points_cannot_be_appended_to_a_curve_whose_source_changed(repository):
    files = {CONFIGS: BOTH.replace("[4, 16]", "[4, 8, 16]", 1)}
    files[CHANGELOG] = entry("cuda", "append-only: true")
    assert len(analysed(repository, files).jobs()) == 1
    with pytest.raises(InputError, match="must be swept whole"):
        analysed(repository, {"src/a.cu": "2\n"}).jobs()


def test_where_only_entries_select_a_touched_input_is_a_warning(repository):
    repository.commit({"infx.yaml": SETTINGS + "matrix: {sweep-touched: false}\n", CHANGELOG: ""})
    analysis = analysed(repository, {"src/a.cu": "2\n"})
    assert (swept(analysis), [f.rule for f in analysis.findings]) == ([], ["config-not-listed"])


@pytest.mark.parametrize(
    ("inputs", "fault"),
    [("[scr/]", "No file in git matches `scr/`"), ("src/", "inputs"), ("[../src]", "without `..`")],
)
def test_inputs_that_could_select_nothing_are_refused(repository, inputs, fault):
    with pytest.raises(InputError, match=fault):
        analysed(repository, {CONFIGS: config("cuda", inputs)}).jobs()


def test_the_key_counts_a_configs_own_inputs(repository):
    jobs = analysed(repository, {"src/new.hip": ""}).jobs()

    def keys(files):
        repository.write(files)
        project = open_change(repository.root, "main", None).head
        found = job_inputs(project, [job for job in jobs if not job.is_eval])
        return {each.job.config_key: each.key for each in found}

    first = keys({})
    assert keys({"README.md": "2\n"}) == first
    after = keys({"src/a.cu": "2\n"})
    assert (after["cuda"] != first["cuda"], after["rocm"]) == (True, first["rocm"])
    assert keys({"launch.py": "2\n"})["rocm"] != first["rocm"]


def test_plan_run_and_check_agree_on_the_main_branch(repository):
    repository.commit({"src/rocm/b.hip": "2\n"})
    repository.write({"README.md": "2\n"})
    plan, run = repository.infx("plan"), repository.infx("run", "--dry-run")
    assert (plan.code, plan.json["single_node"], run.code) == (0, {}, 0)
    assert "nothing is measured" in plan.stderr
    assert "nothing is measured" in run.stderr

    repository.write({"src/a.cu": "2\n"})
    rows = repository.infx("plan").json["single_node"]["8k1k"]
    assert [(row["tp"], row["conc"]) for row in rows] == [(2, 4), (2, 16)]
    assert "touches `cuda`." in repository.infx("run", "--dry-run").stderr
    assert repository.infx("changelog", "check").code == 0
    assert "needs no repair" in repository.infx("changelog", "fix").stderr
