import pytest

from infx_actions.checks.changelog.check import CheckOptions, check_change
from infx_actions.core.change import open_change
from tests.support.fleets import MASTER, config
from tests.support.repository import Repository
from tests.support.scripted_project import (
    CONFIGS,
    FILES,
    LAUNCHER,
    LIBRARY,
    OTHER_SCRIPT,
    SCRIPT,
    sweeping,
)

RULES = ("missing-script", "script-syntax", "script-not-listed")
BROKEN = "true\nif true; then\n"
GONE = 'source "$(dirname "$0")/gone.sh"'


@pytest.fixture
def said(tmp_path):
    repository = Repository.create(tmp_path, FILES)

    def check(files, head="HEAD", **options):
        repository.commit(files)
        change = open_change(tmp_path, "HEAD~1", head)
        findings = check_change(change, CheckOptions(**options)).findings
        return [(f.rule, f.level, f.file, f.line) for f in findings if f.rule in RULES]

    return check


@pytest.mark.parametrize("head", ["HEAD", None])
@pytest.mark.parametrize(
    ("files", "rule", "file", "line"),
    [
        ({SCRIPT: None}, "missing-script", MASTER, 1),
        ({LAUNCHER: None}, "missing-script", MASTER, 1),
        ({SCRIPT: BROKEN}, "script-syntax", SCRIPT, 2),
        ({SCRIPT: "if true; then\r\n  true\r\nfi\r\n"}, "script-syntax", SCRIPT, 1),
        ({SCRIPT: "#!/bin/bash\r\nset -eo pipefail\r\nserve"}, "script-syntax", SCRIPT, 2),
        ({SCRIPT: "#!/bin/bash\rserve\r"}, "script-syntax", SCRIPT, 2),
        ({SCRIPT: "serve\n".encode("utf-16")}, "script-syntax", SCRIPT, 1),
        ({LAUNCHER: "true\n)\n"}, "script-syntax", LAUNCHER, 2),
        ({LIBRARY: BROKEN}, "script-syntax", LIBRARY, 2),
        ({"runners/slurm.sh": None}, "missing-script", LAUNCHER, 1),
        ({SCRIPT: f"true\n{GONE}\n"}, "missing-script", SCRIPT, 2),
        (
            {SCRIPT: 'HERE="$(cd "$(dirname "$0")" && pwd)"\n. "$HERE/../benchmark_lib.sh"\n'},
            "missing-script",
            SCRIPT,
            2,
        ),
        ({LAUNCHER: "source runners/gone.sh\n"}, "missing-script", LAUNCHER, 1),
    ],
)
def test_a_job_that_is_certain_to_fail_is_an_error(said, head, files, rule, file, line):
    assert said(sweeping("alpha") | files, head) == [(rule, "error", file, line)]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {SCRIPT: f"if [[ -n $MORE ]]; then\n{GONE}\nfi\n"},
        {SCRIPT: f"{GONE} || true\n"},
        {SCRIPT: f"test -n $MORE && \\\n{GONE}\n"},
        {SCRIPT: f"cat > run <<'END'\n{GONE}\nEND\n"},
        {SCRIPT: f'echo true > "$(dirname "$0")/gone.sh"\n{GONE}\n'},
        {SCRIPT: "source /opt/gone.sh\nsource $HOME/gone.sh\nsource runners/gone.sh\n"},
        {SCRIPT: "shopt -s extglob\ncase $1 in @(a|b)) ;; esac\n"},
        {SCRIPT: "cat <<END\nGET / HTTP/1.0\r\nEND\n"},
        {SCRIPT: "# 说明\r\nserve # Why.\r\n"},
        {SCRIPT: "true\nexit 0\n)(\n"},
        {LAUNCHER: 'source "$GITHUB_WORKSPACE/.venv/bin/activate"\ncd x\nsource runners/gone.sh\n'},
        {LAUNCHER: "run_somehow\n", SCRIPT: None},
        {SCRIPT: None, OTHER_SCRIPT: None},
        {path: None for path in FILES if path.startswith("runners/")},
        {MASTER: CONFIGS.replace("cluster:h200-a", "unlisted", 1)},
        {"runners/launch_h200-b.sh": BROKEN},
    ],
)
def test_nothing_is_said_where_the_job_may_start(said, files):
    assert said(sweeping("alpha") | files) == []


def test_a_script_is_parsed_and_never_run(said, tmp_path):
    assert (
        said(sweeping("alpha") | {SCRIPT: f"touch {tmp_path}/ran\n$(touch {tmp_path}/ran)\n"}) == []
    )
    assert not (tmp_path / "ran").exists()


def test_a_fault_on_only_some_runners_is_a_warning(said):
    files = {MASTER: CONFIGS + config("any", runner="h200"), "runners/launch_h200-b.sh": None}
    assert [found[:2] for found in said(sweeping("any") | files)] == [("missing-script", "warning")]


def test_a_new_cluster_needs_a_launcher(said):
    files = {MASTER: CONFIGS.replace("cluster:h200-a", "cluster:h200-new", 1)}
    assert said(sweeping("alpha") | files) == [("missing-script", "error", MASTER, 1)]


def test_after_the_merge_it_stops_no_other_job(said):
    found = said(sweeping("alpha") | {SCRIPT: BROKEN}, after_merge=True)
    assert found == [("script-syntax", "warning", SCRIPT, 2)]


@pytest.mark.parametrize(
    ("files", "warned"),
    [
        ({SCRIPT: "serve --quick\n"}, [SCRIPT]),
        ({SCRIPT: "serve\n", OTHER_SCRIPT: "serve\n"} | sweeping("alpha"), [OTHER_SCRIPT]),
        ({SCRIPT: "# Why.\n\n" + FILES[SCRIPT]}, []),
        ({LIBRARY: "other\n", LAUNCHER: FILES[LAUNCHER] + "other\n"}, []),
        ({SCRIPT.replace("tiny", "retired"): "serve\n"}, []),
    ],
)
def test_an_edit_to_a_configs_own_script_wants_an_entry(said, files, warned):
    assert said(files) == [("script-not-listed", "warning", path, 1) for path in warned]
