"""`stream-interval`, `dynamo-metrics` and `pinned-orchestration`."""

import pytest

from tests.checks.lint.samples import ALPHA, RECIPE, START, found, lint, sweeping, with_recipe
from tests.support import fleets
from tests.support.fleets import CHANGELOG, FIXED, MASTER

NOVEMBER = {"infx.yaml": "profile: inferencex-november\n"}
ON = {
    "infx.yaml": "lint: {optional-rules: [stream-interval, dynamo-metrics, pinned-orchestration]}"
}
CLONE = "git clone https://example.com/srt-slurm.git tool"


def only(outcome, rule, *fields):
    return [tuple(rest) for name, *rest in found(outcome, "rule", *fields) if name == rule]


def test_the_interval_is_limited_in_every_role_of_agentic_points(tmp_path):
    recipe = "prefill: {stream_interval: 61}\ndecode: {stream-interval: 60}\n"
    change = {MASTER: ALPHA + with_recipe("beta"), RECIPE: recipe}
    limited = lint(tmp_path / "a", change, base=NOVEMBER)
    assert only(limited, "stream-interval", "level", "line") == [("error", 1)]
    assert only(lint(tmp_path / "b", change), "stream-interval") == []
    change[MASTER] = ALPHA + with_recipe("beta", block=FIXED)
    assert only(lint(tmp_path / "c", change, base=ON), "stream-interval") == []


def test_a_script_with_several_intervals_only_warns(tmp_path):
    change = {
        "benchmarks/agentic/one.sh": "serve --stream-interval 100\n",
        "benchmarks/agentic/two.sh": "N=20\n[ $C -gt 99 ] && N=100\nserve --stream-interval $N\n",
    }
    assert only(lint(tmp_path, change, base=ON), "stream-interval", "file", "level") == [
        ("benchmarks/agentic/one.sh", "error"),
        ("benchmarks/agentic/two.sh", "warning"),
    ]


def test_an_old_interval_stops_a_rerun(tmp_path):
    base = ON | {MASTER: ALPHA + with_recipe("beta"), RECIPE: "stream-interval: 100\n"}
    assert only(lint(tmp_path, sweeping("beta"), base=base), "stream-interval") == [()]


@pytest.mark.parametrize(
    ("append_only", "engines", "counts"),
    [
        (True, ("vllm", "vllm"), True),
        (False, ("vllm", "vllm"), False),
        (True, ("dynamo-trtllm", "dynamo-trt"), True),
        (True, ("sglang", "vllm"), False),
    ],
)
def test_under_append_only_the_old_points_of_a_curve_count(tmp_path, append_only, engines, counts):
    old = with_recipe("old", framework=engines[0]).replace("r.yaml", "old.yaml")
    beta = with_recipe("beta", framework=engines[1])
    base = ON | {MASTER: ALPHA + old + beta, RECIPE: "stream-interval: 20\n"}
    base[RECIPE.replace("r.yaml", "old.yaml")] = "stream-interval: 100\n"
    entry = fleets.entry("beta") + ("  append-only: true\n" if append_only else "")
    change = {
        MASTER: ALPHA + old + beta.replace("[16]", "[16, 32]"),
        CHANGELOG: fleets.log(START[CHANGELOG], entry),
    }
    assert bool(only(lint(tmp_path, change, base=base), "stream-interval")) == counts


@pytest.mark.parametrize(
    ("recipe", "levels"),
    [
        ("engine: {publish_metrics: true, publish_events_and_metrics: false}", []),
        ("engine: {publish_events_and_metrics: true}", []),
        ("engine: {publish_metrics: false}", [("error",)]),
        ("engine: {publish_metrics: true}\ndecode: {enable_iter_perf_stats: false}", [("error",)]),
        ("engine: {publish_events_and_metrics: false}", [("warning",)]),
        ("engine: {type: trtllm}", []),
    ],
)
def test_dynamos_metrics(tmp_path, recipe, levels):
    change = {MASTER: ALPHA + with_recipe("beta", framework="dynamo-trt"), RECIPE: recipe}
    assert only(lint(tmp_path, change, base=ON), "dynamo-metrics", "level") == levels


@pytest.mark.parametrize(
    ("release", "switch", "level", "advice"),
    [
        ("1.4.2", "false", "error", "Set `publish_events_and_metrics: true`"),
        ("0.8.1.post2", "true", "warning", "would stop the workers"),
        ("1.10.0", "false", "error", "Set `publish_metrics: true`."),
        ("nightly", "false", "error", "for Dynamo 1.4.2 or older"),
    ],
)
def test_dynamo_is_told_of_the_switch_that_it_knows(tmp_path, release, switch, level, advice):
    image = f"nvcr.io/nvidia/ai-dynamo/tensorrtllm-runtime:{release}"
    master = ALPHA + with_recipe("beta", framework="dynamo-trt", image=image)
    change = {MASTER: master, RECIPE: f"engine: {{publish_metrics: {switch}}}"}
    ((found_level, message),) = only(
        lint(tmp_path, change, base=ON), "dynamo-metrics", "level", "message"
    )
    assert found_level == level
    assert advice in message


def test_orchestration(tmp_path):
    scripts = {
        f"{CLONE}\ncd tool\ngit checkout 0123abc || exit 1": None,
        f"{CLONE} --branch v1.0.5": None,
        f'PIN={"f" * 40}\n{CLONE}\ngit -C tool checkout --detach "$PIN"': None,
        f'{CLONE}\ngit checkout "$FROM_OUTSIDE"': None,
        "git clone https://example.com/notes.git": None,
        f"{CLONE}\ngit checkout spring-submission": "warning",
        f"{CLONE}\ngit checkout main": "error",
        CLONE: "error",
    }
    files = {f"runners/s{number}.sh": f"{text}\n" for number, text in enumerate(scripts)}
    levels = dict(found(lint(tmp_path, files, base=ON), "file", "level"))
    assert [levels.get(path) for path in files] == list(scripts.values())


def test_the_metrics_of_a_recipe_that_is_kept_elsewhere_are_unchecked(tmp_path):
    outcome = lint(tmp_path, {MASTER: ALPHA + with_recipe("beta", framework="dynamo-trt")}, base=ON)
    assert only(outcome, "dynamo-metrics") == []
    assert "dynamo-metrics" in [note["rule"] for note in outcome.json["unchecked"]]
