import pytest

from tests.support.fleets import AGENTIC, DRAM, HARDWARE, MASTER, RUNNERS, START, config
from tests.support.repository import Repository


def agentic(tp2, tp4, **fields):
    common = "kv-offloading: none, spec-decoding: mtp"
    items = (f"tp: {tp}, {common}, conc-list: {concs}" for tp, concs in ((2, tp2), (4, tp4)))
    return config("a", *items, block=AGENTIC, **fields)


def diff(root, before, after):
    repository = Repository.create(root, START | before)
    repository.write(after)
    return repository.infx("matrix", "diff")


def test_an_image_bump_that_drops_points(tmp_path):
    before = agentic([1, 2, 4, 5, 6, 8, 16, 32, 64, 128], [1, 4, 5, 6, 8, 32])
    after = agentic([1, 2, 4, 6, 8, 16, 32, 64], [1, 8, 32], image="acme/engine:2")
    [found] = diff(tmp_path, {MASTER: before}, {MASTER: after}).json["configs"]
    assert found["summary"] == (
        "TP2 drops 5 and 128; TP4 drops 4, 5 and 6; 11 points instead of 16; image changed"
    )
    assert found["after"] == {"points": 11, "jobs": 11, "evals": 1, "gpus": 28}
    assert found["changed"][0]["fields"] == {
        "image": {"from": "acme/engine:1", "to": "acme/engine:2"}
    }


@pytest.mark.parametrize(
    ("after", "summaries"),
    [
        (config("beta") + "# moved\n" + config("alpha", "conc-start: 16, conc-end: 32, tp: 8"), []),
        (config("alpha", "tp: 8, ep: 8, conc-list: [16, 32]") + config("beta"), ["ep changed"]),
        (
            config("alpha") + config("gamma"),
            ["new, with 2 points; TP8 at 16 and 32", "removed, with its 2 points"],
        ),
    ],
)
def test_summaries(tmp_path, after, summaries):
    assert [d["summary"] for d in diff(tmp_path, {}, {MASTER: after}).json["configs"]] == summaries


def test_a_runners_edit_shows_in_the_configs_that_it_affects(tmp_path):
    master = config("a", f"tp: 8, {DRAM}, conc-list: [1]", block=AGENTIC) + config("b")
    after = {RUNNERS: HARDWARE.replace("3_095_781", "2_000_000")}
    [found] = diff(tmp_path, {MASTER: master}, after).json["configs"]
    assert (found["config"], found["summary"]) == ("a", "total-cpu-dram-gb changed")


def test_a_config_that_the_edit_breaks_fails_the_diff(tmp_path):
    outcome = diff(tmp_path, {}, {MASTER: config("alpha", "tp: 0") + config("beta")})
    assert (outcome.code, f"{MASTER}:14" in outcome.stderr) == (1, True)


def test_a_broken_edit_is_not_called_unchanged(tmp_path):
    repository = Repository.create(tmp_path, START)
    repository.write({MASTER: START[MASTER].replace("tp: 8", "tp: 0", 1)})
    outcome = repository.infx("matrix", "diff", "--format", "table")
    assert (outcome.code, outcome.stdout) == (1, "Broken configs cannot be compared.\n")
