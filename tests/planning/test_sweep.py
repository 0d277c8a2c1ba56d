import random
from fractions import Fraction

import pytest

from infx_actions.planning.configs.dram import Budget
from infx_actions.planning.expansion.expand import stepped
from tests.support.commands import ROOT, infx
from tests.support.fleets import (
    AGENTIC,
    DISAGG,
    DRAM,
    HARDWARE,
    MASTER,
    RUNNERS,
    WORKERS,
    config,
    rows,
    write,
)


def test_a_range_steps_from_its_start_and_ends_on_its_end():
    assert stepped(4, 48) == [4, 8, 16, 32, 48]
    rng = random.Random(3)
    for _ in range(2000):
        start, step = rng.randint(1, 300), rng.randint(2, 5)
        end = rng.randint(start, 5000)
        *steps, last = stepped(start, end, step)
        assert steps == [start * step**n for n in range(20) if start * step**n < end]
        assert last == end


def test_the_dram_budget_is_exact_and_rounds_down():
    rng = random.Random(4)
    for _ in range(3000):
        mib, per_node = rng.randint(1, 4_000_000), rng.choice([4, 8])
        used, share = rng.randint(1, per_node), Fraction(rng.randint(1, 10**5), 10**5)
        exact = min(mib, 2_861_022) * 2**20 * share * used / per_node / 10**9
        assert 0 <= exact - Budget(mib, 2_861_022, float(share), used, per_node).total_gb < 1


@pytest.mark.parametrize(
    ("share", "gb"), [("0.95", 2849), ("0.93", 2789), ("0.80", 2399), ("1", 2999)]
)
def test_the_cap_applies(tmp_path, share, gb):
    text = config("a", f"tp: 8, {DRAM}, conc-list: [1]", block=AGENTIC.replace("0.8", share))
    assert rows(tmp_path, text)[0]["total-cpu-dram-gb"] == gb


def test_a_multi_node_budget_is_the_prefill_workers_share_of_one_node(tmp_path):
    items = [f"{WORKERS.replace('tp: 8', f'tp: {tp}')}, {DRAM}, conc-list: [1]" for tp in (2, 16)]
    found = rows(tmp_path, config("a", *items, block=AGENTIC, **DISAGG))
    assert [row["total-cpu-dram-gb"] for row in found] == [599, 2399]
    assert found[0]["exp-name"] == "tiny_p1x2_d2x4ep4dpa_conc1_kvdram-cache"


def test_the_settings_hold_the_cap_and_the_eval_policy(tmp_path):
    settings = {"infx.yaml": "matrix: {dram-cap-mib: 1000000, eval-policy: recipe}"}
    text = config("a", f"tp: 8, {DRAM}, conc-list: [1]", block=AGENTIC)
    [row] = rows(tmp_path, text, settings)
    assert (row["total-cpu-dram-gb"], row["eval-framework"]) == (838, "lm-eval")


def test_evals_go_to_the_highest_and_upper_median_concurrency(tmp_path):
    found = rows(tmp_path, config("a", "tp: 8, conc-start: 4, conc-end: 256"), evals="only")
    assert [row["conc"] for row in found] == [64, 256]


def test_trimming_leaves_one_multi_node_agentic_job(tmp_path):
    text = config("a", f"{WORKERS}, conc-list: [8, 4, 16]", block=AGENTIC, **DISAGG)
    assert [row["conc"] for row in rows(tmp_path, text, trim_conc=True)] == [[4]]


@pytest.fixture
def matrix(tmp_path):
    text = config("one-a", "tp: 8, ep: 8, conc-start: 4, conc-end: 64", "tp: 2, conc-list: [8, 32]")
    text += config("many-b", f"{WORKERS}, conc-list: [16, 128]", precision="fp4", **DISAGG)
    write(tmp_path, {MASTER: text, RUNNERS: HARDWARE})
    return lambda line: infx("matrix", *line.split(), cwd=tmp_path)


@pytest.mark.parametrize(
    ("line", "concurrencies"),
    [
        ("full-sweep --single-node --min-conc 6 --max-conc 30", [6, 12, 24, 30, 8]),
        ("full-sweep --max-conc 2", [2, 2, [2]]),
        ("full-sweep --min-conc 100", [[128]]),
        ("full-sweep --precision fp4 fp8 --step-size 4 --max-tp 4", [8, 32, [16, 128]]),
        ("full-sweep --model-prefix many --runner-node-filter a_0", [[16, 128], [16, 128]]),
        ("full-sweep --seq-lens 1k1k", []),
        ("test-config --config-keys many-? one-* one-a --conc 16 32", [[16], 16, 32, 32]),
        (
            f"test-config --config-files {MASTER} --config-keys=one-a many-b --smoke",
            [4, 8, [16], 4, 8, [16]],
        ),
    ],
)
def test_filters(matrix, line, concurrencies):
    assert [row["conc"] for row in matrix(line).json] == concurrencies


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("full-sweep --no-evals --evals-only", 2, "exclude"),
        ("full-sweep --smoke --trim-conc", 2, "exclude"),
        ("full-sweep --step-size 1", 2, "step-size"),
        ("full-sweep --seq-lens 8k", 2, "8k1k"),
        ("full-sweep --framework vlm", 0, "Did you mean `vllm`?"),
        ("full-sweep --config-files nowhere.yaml", 1, "no such file"),
        ("test-config --config-keys one_a", 1, "Did you mean `one-a`?"),
        ("test-config --config-keys one-a --exp-names tiny_8k1k", 2, "7 rows"),
    ],
)
def test_wrong_arguments_are_explained(matrix, line, code, said):
    outcome = matrix(line)
    assert outcome.code == code
    assert said in outcome.stderr


def test_the_example_fleet_has_every_row_shape_and_no_finding():
    found = infx("matrix", "full-sweep", cwd=ROOT)
    assert len({("prefill" in row, "isl" in row) for row in found.json}) == 4
    assert infx("matrix", "check", cwd=ROOT).rules() == []


def test_an_explanation_shows_the_working(tmp_path):
    text = config("a", f"tp: 8, {DRAM}, conc-list: [4, 8]", block=AGENTIC.replace("0.8", "0.95"))
    write(tmp_path, {MASTER: text, RUNNERS: HARDWARE})
    shown = infx("matrix", "explain", "a", "--format", "table", cwd=tmp_path).stdout
    assert "3,095,781 MiB; the cap of 2,861,022 MiB applies" in shown
    assert "2849 GB, 356 GB per rank" in shown
    assert "Eval at 8: the highest" in shown
    assert "No eval at 4:" in shown


def test_dp_attention_has_evals_of_its_own(tmp_path):
    master = config("a", "tp: 8, conc-list: [16]", "tp: 8, dp-attn: true, conc-list: [32, 64]")
    found = rows(tmp_path, master, evals="only")
    assert [(row["dp-attn"], row["conc"]) for row in found] == [(False, 16), (True, 64)]


def test_of_two_medians_the_upper_gets_the_eval(tmp_path):
    found = rows(tmp_path, config("a", "tp: 8, conc-list: [16, 32, 64, 128]"), evals="only")
    assert [row["conc"] for row in found] == [64, 128]


@pytest.mark.parametrize(
    ("file", "text"),
    [(MASTER, config("sound") + config("broken", "tp: 0")), ("configs/z-master.yaml", "broken: [")],
)
def test_the_bare_command_shows_the_rest_beside_what_is_broken(tmp_path, file, text):
    write(tmp_path, {MASTER: config("sound"), RUNNERS: HARDWARE} | {file: text})
    outcome = infx("matrix", cwd=tmp_path)
    assert outcome.code == 1
    assert "sound" in outcome.stdout
    assert f"{file}:" in outcome.stderr
