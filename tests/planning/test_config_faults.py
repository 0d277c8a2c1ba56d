"""Mistakes that would otherwise run the wrong benchmark, or none."""

import pytest

from infx_actions import api
from tests.support.commands import infx
from tests.support.fleets import (
    AGENTIC,
    DISAGG,
    DRAM,
    HARDWARE,
    MASTER,
    RUNNERS,
    WORKERS,
    config,
    line_of,
    rows,
    write,
)

CONC = "conc-list: [16]"


def item(text, **options):
    return config("a", text, **options)


def offload(text, share="0.8", **options):
    return item(f"{text}, {DRAM}, {CONC}", block=AGENTIC.replace("0.8", share), **options)


# (the file, what stands on the faulty line, what the message must say)
FAULTS = [
    (item(f"tp: 8, dp_attn: true, {CONC}"), "dp_attn", "Did you mean `dp-attn`?"),
    (item(f"tp: 8, spec_decoding: mtp, {CONC}"), "spec_", "`spec-decoding`"),
    (item(f"tp: 8, spec-decoding: MTP, {CONC}"), "MTP", "Did you mean `mtp`?"),
    (
        item(f"{WORKERS}, kv_offloading: dram, {CONC}", block=AGENTIC, **DISAGG),
        "kv_",
        "`kv-offloading`",
    ),
    (config("a").replace("fixed-seq-len", "fixed_seq_len"), "fixed_", "`fixed-seq-len`"),
    (item("tp: 8, conc_list: [1]"), "conc_", "`conc-list`"),
    (item("tp: 8, conc-lst: [1]"), "conc-lst", "`conc-list`"),
    (config("a").replace("runner:", "runer:"), "runer", "`runner`"),
    (config("a").replace("image:", "imag:"), "imag", "`image`"),
    (config("a") + config("a", "tp: 4, conc-list: [1]"), "a:\n", "line 1 and again"),
    (config("a").replace("  model:", "  image: other\n  model:"), "other", "line 2 and again"),
    (item(f"tp: 0, {CONC}"), "tp", "at least 1"),
    (item(f"tp: -8, {CONC}"), "tp", "at least 1"),
    (item(f"tp: true, {CONC}"), "tp", "whole number"),
    (item(f"tp: 8, ep: 0, {CONC}"), "tp", "at least 1"),
    (item(f"tp: 16, {CONC}"), "tp", "16 GPUs"),
    (item(f"tp: 8, pp: 2, {CONC}", runner="h200"), "tp", "has 8"),
    (item(f"tp: 8, dcp-size: 3, {CONC}"), "tp", "multiple"),
    (offload("tp: 0"), "tp", "at least 1"),
    (offload("tp: 1", "0.0001"), "tp", "0 GB"),
    (offload("tp: 8", "80"), "dram-util", "fraction"),
    (offload("tp: 8", runner="cluster:h200-b"), "tp", "`cluster:h200-a`"),
    (offload("tp: 8", runner="h200"), "runner", "`cluster:` label"),
    (offload(WORKERS.replace("tp: 8", "tp: 3"), **DISAGG), "prefill", "neither divides nor fills"),
    (offload("tp: 8").replace("- dram-utilization: 0.8\n     ", "-"), "tp", "`dram-utilization`"),
    (item(f"tp: 8, kv-offloading: dram, {CONC}", block=AGENTIC), "tp", "`kv-offload-backend`"),
    (item(f'tp: "8", {CONC}'), "tp", "Remove the quotes"),
    (item('tp: 8, conc-list: ["16"]'), "tp", "Remove the quotes"),
    (config("a").replace("8192", '"8192"'), "isl", "Remove the quotes"),
    (item("tp: 8, conc-list: [016]"), "tp", "leading zero"),
    (item(f"tp: 8, {CONC}, conc-start: 4"), "tp", "exclude each other"),
    (item(f"tp: 8, {CONC}, conc-start: 4, conc-end: 8"), "tp", "exclude each other"),
    (item("tp: 8, conc-list: [], conc-start: 4, conc-end: 8"), "tp", "empty"),
    (item("tp: 8, conc-start: 8, conc-end: 4"), "tp", "Swap"),
    (item("tp: 8, conc-start: 8"), "tp", "no concurrencies"),
    (config("a").partition("search-space:")[0] + "search-space: []\n", "search", "empty"),
    (config("a", disagg="true"), "disagg", "`multinode: true`"),
    (config("a", router="{name: r, version: 1.10}"), "router", "Put quotes"),
    (config("a", router="{name: r, version: 'image:x'}"), "router", "not its image"),
    (item(f"{WORKERS}, {CONC}", multinode="true", disagg="true"), "prefill", "`kv-p2p-transfer`"),
    (item(f"{WORKERS}, {CONC}, kv-p2p-transfer: x", **DISAGG), "prefill", "Keep one"),
    (
        item(f"{WORKERS.replace('tp: 8', 'hardware: x, tp: 8')}, {CONC}", **DISAGG),
        "prefill",
        "both",
    ),
    (item(f"{WORKERS}, {CONC}, power: true", **DISAGG), "prefill", "classic format"),
    (config("'a*'", model="m"), "a*", "wildcard"),
]


@pytest.mark.parametrize(("text", "where", "said"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_gets_one_finding_on_its_line(tmp_path, text, where, said):
    with pytest.raises(api.InputError) as caught:
        rows(tmp_path, text)
    [finding] = caught.value.findings
    assert (finding.file, finding.line) == (MASTER, line_of(text, where))
    assert said in finding.message


def test_all_faults_come_in_one_run(tmp_path):
    text = config("a", "tp: 8, dp_attn: true", f"tp: 16, {CONC}", "tp: 8") + config(
        "b", precision=8
    )
    with pytest.raises(api.InputError) as caught:
        rows(tmp_path, text)
    assert [finding.line for finding in caught.value.findings] == [14, 15, 16, 21]


def test_an_emptied_file_is_no_empty_fleet(tmp_path):
    with pytest.raises(api.InputError, match="is empty"):
        rows(tmp_path, "")


def test_a_key_in_two_files_names_both(tmp_path):
    with pytest.raises(api.InputError, match=rf"configs/z-master.yaml:1: .*{MASTER}:1"):
        rows(tmp_path, config("a"), {"configs/z-master.yaml": config("a")})


def test_a_broken_config_blocks_only_what_selects_it(tmp_path):
    write(
        tmp_path,
        {MASTER: config("good") + config("bad", "tp: 0", framework="x"), RUNNERS: HARDWARE},
    )
    assert infx("matrix", "test-config", "--config-keys", "good", cwd=tmp_path).code == 0
    assert infx("matrix", "full-sweep", "--framework", "vllm", cwd=tmp_path).code == 0
    refused = infx("matrix", "full-sweep", cwd=tmp_path)
    assert (refused.code, refused.stdout) == (1, "")


def test_doubtful_configs_run_with_a_warning(tmp_path):
    ranges = ("tp: 8, conc-start: 4, conc-end: 8", "tp: 8, conc-start: 8, conc-end: 16")
    text = config("a", "tp: 8, conc-list: [16, 16]", runner="h2000") + config("b", *ranges)
    write(tmp_path, {MASTER: text, RUNNERS: HARDWARE})
    checked = infx("matrix", "check", cwd=tmp_path)
    assert checked.code == 0
    assert checked.rules("warning") == ["duplicate-point", "duplicate-point", "unknown-runner"]
    swept = infx("matrix", "full-sweep", cwd=tmp_path)
    assert len(swept.json) == 6
    assert "Did you mean `h200`?" in swept.stderr


def test_a_sweep_past_the_row_limit_is_refused(tmp_path):
    text = config(
        "a", f"tp: 8, conc-list: &c {list(range(1, 20_001))}", *["tp: 4, conc-list: *c"] * 5
    )
    with pytest.raises(api.InputError, match="100,000 rows"):
        rows(tmp_path, text)
