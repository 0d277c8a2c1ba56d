"""The manual's commands run, its output is real, and its examples follow the schemas.

Every `sh` and `console` block is run. A `shell` block installs something or needs GitHub, so
usually only its commands and flags are checked.
"""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from infx_actions import api
from infx_actions.commands import cli
from infx_actions.core.schemas import schema, validated
from infx_actions.core.settings import parse_settings
from infx_actions.core.yaml_loader import parse_yaml
from scripts.release import action_files
from tests.support.commands import ROOT, clean_environment
from tests.support.fleets import CHANGELOG, MASTER, OLD, START, TWO_CONFIGS, entry, log
from tests.support.repository import Repository
from tests.support.served import AIPERF, Lab

PAGES = [
    *sorted(ROOT.glob("*.md")),
    ROOT / "examples/README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
]
MAIN_CONFIGS = "configs/main-master.yaml"
GUIDES = [
    "measure/your-own-hardware",
    "github/setup",
    "github/making-a-change",
    "inferencex/moving",
]
# The pages of one list are followed in one repository, so a later one can use an earlier's runs.
READINGS = [
    ["measure/run", "judge/compare", "judge/results", "judge/ranking", "judge/turns"],
    ["measure/matrix", "measure/launchers"],
    ["github/changes", "github/pipeline", "github/cost", "inferencex/dashboard"],
    ["inferencex/lint"],
]
SCHEMA_BY_NAME = {"master": "master", "changelog": "changelog", "thresholds": "thresholds"}


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text())
    return [(language, text) for language, text in found if language in languages]


def every(*languages):
    return [
        pytest.param(text, id=page.name) for page in PAGES for _, text in blocks(page, *languages)
    ]


def shell(script, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{variables.pop('PATH', os.environ['PATH'])}"
    environment = clean_environment(PATH=path, **variables)
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def assert_transcript(text, folder):
    command, _, output = text.partition("\n")
    # A terminal would choose the table.
    assert shell(command.removeprefix("$ "), folder, INFX_FORMAT="table") == output


def edit(text, folder):
    """A `diff` block: a comment with the file's name, then pairs of an old and a new line."""
    name, *lines = text.splitlines()
    file = folder / name.removeprefix(" # ")
    old, new = ([line[1:] for line in lines if line.startswith(sign)] for sign in "-+")
    for before, after in zip(old, new, strict=True):
        assert before in file.read_text()
        file.write_text(file.read_text().replace(before, after, 1))


def follow(page, folder, **variables):
    """Do as the page says. In a guide, that includes writing the files that it shows."""
    languages = ["sh", "console", *(["diff", "yaml"] if page in GUIDES else [])]
    steps = blocks(ROOT / f"docs/{page}.md", *languages)
    assert steps
    for language, text in steps:
        if language == "sh":
            shell(text, folder, **variables)
        elif language == "console":
            assert_transcript(text, folder)
        elif language == "diff":
            edit(text, folder)
        else:
            (folder / text.splitlines()[0].removeprefix("# ")).write_text(text)


@pytest.fixture
def started(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init")
    repository.commit()
    return tmp_path


@pytest.mark.parametrize("pages", READINGS, ids=lambda pages: pages[0])
def test_pages_run_from_top_to_bottom(pages, started):
    if pages == ["inferencex/lint"]:
        # A new team's repository has no reference files.
        shutil.copytree(ROOT / "examples/submission-rules", started, dirs_exist_ok=True)
    for page in pages:
        follow(page, started)


def test_no_example_is_left_out():
    followed = {ROOT / f"docs/{page}.md" for pages in (GUIDES, *READINGS) for page in pages}
    assert {page for page in PAGES if blocks(page, "sh", "console")} == followed


def test_the_guide_to_making_a_change(tmp_path):
    repository = Repository.create(tmp_path)
    repository.git("remote", "add", "origin", "https://github.com/acme/bench")
    follow("github/making-a-change", tmp_path)
    checked = repository.infx("changelog", "check", "--pr-number", 42)
    assert checked.json["findings"] == []
    assert "acme/bench/pull/42" in (tmp_path / "perf-changelog.yaml").read_text()


@pytest.fixture
def steady_lab(tmp_path):
    """Later runs get the first one's figures, so that the verdict is the same on any machine."""
    lab, kept = Lab(tmp_path), tmp_path / "kept"
    lab.add_tool("aiperf", f'cp -r {kept} results || {{ {AIPERF} "$@" && cp -r results {kept}; }}')
    return lab


def test_the_guide_to_a_running_server(steady_lab, tmp_path):
    guide = blocks(ROOT / "docs/measure/your-own-hardware.md", "shell")
    [commands] = [text for _, text in guide if "--url" in text]
    with steady_lab.running(steady_lab.serve("context=2048", "delay=0.001")) as url:
        commands = commands.replace("http://localhost:8000", url)
        said = shell(commands, tmp_path, INFX_FORMAT="table", **steady_lab.env)
    assert "Against baseline: PASS" in said


def test_the_guide_to_your_own_hardware(steady_lab, tmp_path):
    lab, folder = steady_lab, tmp_path / "bench"
    folder.mkdir()
    lab.add_docker("context=2048", "delay=0.001")
    follow("measure/your-own-hardware", folder, **lab.env)
    repository = Repository(folder)
    for run, tag in {"before": "v0.20.0", "after": "v0.20.1"}.items():
        rows = json.loads(repository.read(f"{run}/agg_bmk.json"))
        assert sorted(row["conc"] for row in rows) == [1, 4, 16]
        assert {(row["hw"], row["image"]) for row in rows} == {("h100", f"vllm/vllm-openai:{tag}")}
    assert "unchanged" in repository.read("after/report.html")
    assert repository.git("status", "--porcelain").split() == ["M", MAIN_CONFIGS]


def test_each_key_that_the_guide_sets_for_an_endpoint_is_in_its_config(tmp_path):
    repository = Repository.create(tmp_path)
    repository.infx("init", "--launcher", "endpoint")
    guide = (ROOT / "docs/measure/your-own-hardware.md").read_text()
    keys = re.findall(r"`(.*?)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", guide)))
    assert "url" in keys
    assert [key for key in keys if f" {key}: " not in repository.read(MAIN_CONFIGS)] == []


def test_the_guide_to_moving_from_inferencex(tmp_path):
    old_workflow = "on: pull_request\njobs: {setup: {steps: [run: utils/process_changelog.py]}}\n"
    files = {"benchmarks/benchmark_lib.sh": "", ".github/workflows/run-sweep.yml": old_workflow}
    files[MASTER] = TWO_CONFIGS.replace("acme/engine", "vllm/vllm-openai")
    repository = Repository.create(tmp_path, START | files)
    repository.commit({CHANGELOG: log(OLD, entry("alpha"))})
    follow("inferencex/moving", tmp_path)
    assert repository.read(".github/replaced-workflows/run-sweep.yml") == old_workflow
    assert "my-team/infx_actions" in repository.read(".github/workflows/run-sweep.yml")
    assert "SALLOC_EXCLUDE" in repository.git("show", "HEAD:infx.yaml")


def test_the_library_page_runs_and_names_the_whole_api(started, monkeypatch):
    page = ROOT / "docs/reference/library.md"
    monkeypatch.chdir(started)
    [(_, program)] = blocks(page, "python")
    exec(program, {})
    assert [name for name in api.__all__ if f"`{name}" not in page.read_text()] == []


def mentioned_commands():
    # The changelog also names commands that are gone.
    for page in (page for page in PAGES if page.name != "CHANGELOG.md"):
        text = page.read_text().replace("\\\n", " ")
        for line in re.findall(r"(?m)(?:^|`|\$ |\$\()infx(?:-actions)? ([a-z][^`|\n;)>#]*)", text):
            yield pytest.param(line, id=f"{page.name}: {line[:40]}")


@pytest.mark.parametrize("line", list(mentioned_commands()))
def test_each_command_and_flag_in_the_manual_exists(line):
    command, words = cli.infx, shlex.split(line)
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        below = command.get_command(click.Context(command), words.pop(0))
        assert below, line
        command = below
    flags = {
        "--help",
        *(flag for option in command.params for flag in option.opts + option.secondary_opts),
    }
    assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags


@pytest.mark.parametrize("text", every("yaml"))
def test_each_yaml_example_follows_its_schema(text):
    document, name = parse_yaml(text, "example"), text.partition("\n")[0]
    assert document.data
    if name == "# infx.yaml":
        parse_settings(text.encode())
    for word, kind in SCHEMA_BY_NAME.items():
        if name.endswith(f"{word}.yaml"):
            validated(kind, document)
    assert set(re.findall(r"uses: infx/([\w-]+)@v1", text)) <= set(action_files(ROOT))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`(?!\])", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "scripts/generate_docs.py"))["pages"]().items():
        assert path.read_text() == text, "run scripts/generate_docs.py"


def test_every_rule_that_can_be_set_is_explained():
    manual = (ROOT / "docs/reference/findings.md").read_text()
    assert [
        rule for rule in schema("settings/rules")["properties"] if f"`{rule}`" not in manual
    ] == []


def test_shell_completion_knows_commands_and_config_keys():
    def completed(line):
        words = {
            "COMP_WORDS": line,
            "COMP_CWORD": line.count(" "),
            "_INFX_COMPLETE": "bash_complete",
        }
        return [item.partition(",")[2] for item in shell("infx", ROOT, **words).split()]

    assert completed("infx chang") == ["changelog"]
    assert completed("infx matrix explain wren-fp8-h200-v") == ["wren-fp8-h200-vllm"]


def test_each_pre_commit_hook_runs(started):
    hooks = parse_yaml((ROOT / ".pre-commit-hooks.yaml").read_text(), "hooks").data
    documented = re.findall(r"- id: (\S+)", (ROOT / "docs/github/changes.md").read_text())
    assert sorted(hook["id"] for hook in hooks) == sorted(documented)
    for hook in hooks:
        shell(hook["entry"], started)
