"""What a new team gets."""

import re

import pytest

from infx_actions.core.project import local_project
from infx_actions.core.settings import parse_settings
from infx_actions.jobs.running.settings import job_settings
from infx_actions.pulls.links.rules import LinkSettings, run_text
from tests.support import fleets
from tests.support.act_example import example_repository
from tests.support.repository import Repository

THEIR_WORDS = re.compile(r"(?i)unofficial|visualizer|dashboard|golden|upstream|MODELS\.md")


@pytest.mark.parametrize("arguments", [(), ("--launcher", "vllm"), ("--launcher", "endpoint")])
def test_init_names_the_profile_and_writes_nothing_of_inferencexs(tmp_path, arguments):
    repository = example_repository(tmp_path, *arguments)
    assert local_project(tmp_path).settings.profile == "plain"
    paths = [path for path in repository.git("ls-files").split() if "infx-schemas" not in path]
    assert [path for path in paths if THEIR_WORDS.search(path + repository.read(path))] == []


@pytest.mark.parametrize("launcher", ["vllm", "endpoint"])
def test_the_first_run_that_init_suggests_needs_only_what_it_names(tmp_path, launcher):
    said = Repository.create(tmp_path).infx("init", "--launcher", launcher).stderr
    assert said.endswith("  infx run --config-keys 'my-model-*' --no-evals\n")
    assert "pipx install 'aiperf" in said and ("`url`" in said) == (launcher == "endpoint")


@pytest.mark.parametrize("has_pipeline", [False, True])
def test_adding_the_rest_later_names_the_inputs_that_it_needs(tmp_path, has_pipeline):
    repository = Repository.create(tmp_path)
    if has_pipeline:
        repository.infx("init")
    assert ("Add `sign-off: true`" in repository.infx("init", "--all").stderr) == has_pipeline


@pytest.mark.parametrize(
    ("settings", "rules"),
    [
        ("", {"upstream-image", "deprecated"}),
        ("profile: plain", set()),
        ("profile: plain\nlint: {standard-rules: [upstream-image]}", {"upstream-image"}),
    ],
)
def test_a_private_image_is_fine(tmp_path, settings, rules):
    repository = Repository.create(tmp_path, fleets.START | {"infx.yaml": settings})
    assert set(repository.infx("lint", "--all").rules()) == rules


def test_no_dram_figure_or_cluster_label_is_needed(tmp_path):
    item, block = "tp: 1, kv-offloading: none, conc-list: [4]", "agentic-coding:\n    -"
    files = {
        "infx.yaml": "profile: plain",
        fleets.MASTER: fleets.config("own", item, block=block, runner="rtx-4090"),
        fleets.RUNNERS: "labels: {rtx-4090: [a_0]}\nhardware: {rtx-4090: {gpus-per-node: 2}}",
    }
    shown = Repository.create(tmp_path, files).infx("matrix")
    assert (shown.code, "agentic" in shown.stdout, "DRAM" in shown.stdout) == (0, True, False)


def test_no_post_processor_runs_and_the_comment_links_github():
    settings = parse_settings(b"profile: plain")
    assert not job_settings(settings, None).post_process
    text = run_text(settings.section("links", LinkSettings), 5, "https://example.com/runs/5", "")
    assert "https://example.com/runs/5" in text
    assert not THEIR_WORDS.search(re.sub("<!--.*?-->", "", text))


def test_one_cards_node_size_does_not_bind_another_of_its_series(tmp_path):
    runners = "labels: {rtx-4090: [a], rtx-5090: [b]}\nhardware: {rtx-5090: {gpus-per-node: 1}}"
    master = fleets.config("own", "tp: 2, conc-list: [4]", runner="rtx-4090")
    assert [row["tp"] for row in fleets.rows(tmp_path, master, {fleets.RUNNERS: runners})] == [2]
