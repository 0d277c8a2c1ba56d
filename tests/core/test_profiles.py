import pytest

from infx_actions.core.errors import InputError
from infx_actions.core.profiles import profile_names, read_profile
from infx_actions.core.project import open_project
from infx_actions.core.revisions import WorkingTree
from infx_actions.core.schemas import schema_faults

AUGUST, NOVEMBER = "benchmarks/benchmark_lib.sh", "infx/launch/__init__.py"


def settings_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return open_project(WorkingTree(folder)).settings


@pytest.mark.parametrize("name", profile_names())
def test_a_profile_follows_the_schemas_of_the_settings(name):
    sections = read_profile(name).settings
    assert [schema_faults(f"settings/{key}", sections[key]) for key in sections] == [[]] * len(
        sections
    )


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ([], ""),
        ([AUGUST], "inferencex-august"),
        ([AUGUST, NOVEMBER], "inferencex-november"),
        (
            ["inferencex-e2e/configs/runners.yaml", f"inferencex-e2e/{NOVEMBER}"],
            "inferencex-november",
        ),
        (["inferencex-e2e/configs/runners.yaml", AUGUST], ""),
    ],
)
def test_a_profile_is_recognised_in_the_projects_folder(tmp_path, paths, expected):
    assert settings_of(tmp_path, dict.fromkeys(paths, "")).profile == expected


def test_a_named_profile_wins_over_the_checkout(tmp_path):
    settings = settings_of(tmp_path, {AUGUST: "", "infx.yaml": "profile: inferencex-november\n"})
    assert settings.section("evals", dict)["thresholds"] == "infx/evals/thresholds.yaml"


def test_a_written_key_wins_over_the_profile(tmp_path):
    settings = settings_of(
        tmp_path, {NOVEMBER: "", "infx.yaml": "evals: {thresholds: bars.yaml}\n"}
    )
    assert settings.section("evals", dict)["thresholds"] == "bars.yaml"


def test_an_unknown_profile_is_refused_with_its_line(tmp_path):
    with pytest.raises(InputError, match=r"infx.yaml:2: .*inferencex-august"):
        settings_of(tmp_path, {"infx.yaml": "\nprofile: inferencex-agust\n"})
