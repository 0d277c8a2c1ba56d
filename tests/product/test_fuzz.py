"""Damaged input is read or refused: it gives no traceback, and its text stays text."""

import csv
import io
import json
import os
import random
import re
from contextlib import suppress
from unittest.mock import patch

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from infx_actions import api
from infx_actions.commands.cli import infx
from infx_actions.core.errors import InfxError
from infx_actions.core.project import local_project
from infx_actions.core.settings import Settings
from infx_actions.core.shell import parse_shell
from infx_actions.jobs.machine import devices
from infx_actions.jobs.serving.prompts import Ruler, read_traffic
from infx_actions.measurements.clients.files import chosen_runs, read_client_file
from infx_actions.measurements.clients.rows import RoleGpus, doubts, result_row
from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.measurements.compare.turns import with_turn
from infx_actions.measurements.history import files as history_files
from infx_actions.measurements.history.files import HistoryEntry
from infx_actions.measurements.history.marks import Mark
from infx_actions.measurements.points.planned_work import PlannedWork, work_defects
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.measurements.points.sheets import csv_rows
from infx_actions.planning.goals import Goal
from infx_actions.planning.job import Job
from infx_actions.pulls.links.answer import answer_text
from infx_actions.pulls.status.acceptance import accept_lines
from infx_actions.sweeps.results import report
from infx_actions.sweeps.results.files import parse_results
from infx_actions.sweeps.results.job_events import EVENT_FILE, gather_events
from infx_actions.sweeps.trend.curves import curve_trends
from infx_actions.sweeps.trend.page import render_trend
from tests.measurements.clients import samples
from tests.support.damage import HOSTILE, NUMBERS, ODD_VALUES, damaged, garbled

MARKDOWN = MarkdownIt().enable("table")


def broken_json(value, chance):
    if chance.random() < 0.8:
        return json.dumps(damaged(value, chance))
    return garbled(json.dumps(value), chance)


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is no JSON"))


def goals(chance, _):
    text = chance.choice(["p99_ttft<=2", "P50_tpot < 50 ms", "p99.9_intvty≥3e1"])
    goal = Goal.parse(garbled(text, chance))
    assert Goal.parse(str(goal)).limit == pytest.approx(goal.limit)


def clients_files(chance, _):
    details = {"output_lens": [1024, 0], "input_lens": [8192, 8192], "duration": 41.0}
    record = chance.choice(
        [
            *(samples.vllm(**details), samples.sglang(**details), samples.inferencex()),
            *(samples.aiperf(), samples.early_aiperf()),
            *(samples.guidellm(), samples.early_guidellm()),
        ]
    )
    planned = PlannedWork(conc=4, isl=8192, osl=1024)
    job = Job({"runner": "h200", "model": "wren", "tp": 1, "isl": 8192, "osl": 1024, "conc": 4})
    if file := read_client_file(broken_json(record, chance).encode(), "a.json"):
        run = chosen_runs(file, [planned])[4]
        strict_json(json.dumps(result_row(job, run, RoleGpus(1, 0))))
        assert all(doubts(run))
        assert all(defect.sentence for defect in work_defects(run.work, planned, 30))


def workload_files(chance, folder):
    line = {"text": "Hello", "input_length": 600, "output_length": 9, "hash_ids": [1, 2]}
    (folder / "a.jsonl").write_text(f"{broken_json(line, chance)}\n", encoding="utf-8")
    traffic = read_traffic(8, 8, {chance.choice(["prompts", "trace"]): "a.jsonl"}, folder)
    if all(each.input_length < 10_000 for each in traffic.trace):
        requests = list(traffic.requests(Ruler(), 1, 1))
        assert [bool(each.text.encode() and each.output_length) for each in requests] == [True] * 2


def sheets(chance, _):
    text = (
        "model;hw;conc;date;tput_per_gpu;p99.9_ttft;params.a.b;provenance.devices;turn.base.conc\n"
        'wren;h200;4;13.01.2026;1.234,5;0,5;1;"[{""model"": ""H200""}]";4\n'
        "wren;h200;8;02.02.2026 10:00;2000;1e-3;true;;8\n"
    )
    assert all(line > 1 and row for line, row in csv_rows(garbled(text, chance), "a.csv"))


def marks(chance, _):
    [content] = Mark("withdrawn", ("runs/a.json",), "A hot room.").encode().values()
    mark = Mark.decode(broken_json(json.loads(content), chance).encode(), "a.json")
    assert Mark.decode(*mark.encode().values(), "a.json") == mark


def vendors_tools(chance, _):
    amd = {"gpu": 0, "node_id": 2, "asic": {"market_name": "MI300X", "asic_serial": "0xAB"}}
    amd |= {"mem_usage": {"total_vram": {"value": 9}}, "energy": {"total_energy_consumption": 5}}
    card = {"Card series": "MI300X", "GPU use (%)": "3", "Accumulated Energy (uJ)": "5"}
    nvidia = (
        "0, GPU-a, 580.1, 81559, 0, 0, Disabled, H100\n"
        "1, GPU-b, 580.1, 9, [N/A], 0, Enabled, H100\n"
        "GPU-a, 42, python\nGPU 1: H100 (UUID: GPU-b)\n  MIG 1g.10gb Device 0: (UUID: MIG-c)\n"
    )
    tool, printed = chance.choice(
        [
            ("nvidia-smi", garbled(nvidia, chance)),
            ("amd-smi", broken_json({"gpu_data": [amd]}, chance)),
            ("rocm-smi", broken_json({"card0": card, "system": {"Driver version": "6"}}, chance)),
        ]
    )
    with patch.object(devices, "tool_output", lambda _, name, *rest: printed * (name == tool)):
        gpus = devices.list_gpus({})
        assert all(float(gpu.used_mib or 0) + (gpu.memory_mib or 0) >= 0 for gpu in gpus)
        with devices.energy_counters([gpu for gpu in gpus if gpu.vendor == "AMD"], {}) as counters:
            assert all(float(joules) > 0 for joules in counters.read().values())


def shell_scripts(chance, _):
    script = (
        '#!/bin/bash\nA=1 B="$(cat a | tr x y)" # note\nf() { source "${D:-.}/lib.sh"; }\n'
        "case $A in 1) vllm serve \\\n --tp $((A + 1)) >log 2>&1 & ;; esac\n"
        "python - <<'E'\nprint(1)\nE\nfor x in `ls`; do [[ -f $x ]] && echo $'a\\n'; done\n"
    )
    text = garbled(script, chance)
    assert all(1 <= each.line <= text.count("\n") + 1 for each in parse_shell(text).commands)


def accept_comments(chance, _):
    body = "Fine.\n\n/accept-regression abcdef1\n> /accept-failure\n`a` <code>b</code>\n- /accept"
    for line in accept_lines(garbled(body, chance)):
        assert re.fullmatch("[0-9a-f]*", line.commit)


def job_events(chance, folder):
    event = {"phase": "done", "seconds": 1.5, "error": {"retriable": True}}
    (folder / EVENT_FILE).write_text(broken_json(event, chance), encoding="utf-8")
    count, findings = gather_events(folder, folder / "all.jsonl")
    assert count + len(findings) == 1
    if count:
        assert isinstance(strict_json((folder / "all.jsonl").read_text()), dict)


def row(conc, speed, **more):
    labels = {"hw": "h200", "model": "wren", "framework": "vllm", "precision": "fp8", "tp": 1}
    labels |= {"isl": 1024, "osl": 1024, "conc": conc, "params": {"batch": 8}, "image": "a:1"}
    figures = {"tput_per_gpu": 20 * conc * speed, "output_tput_per_gpu": 10 * conc * speed}
    figures |= {"median_intvty": 40 * speed / conc**0.2, "median_e2el": 30 * conc**0.2 / speed}
    figures |= {"p99_ttft": conc / 10 / speed, "joules_per_output_token": 0.4}
    gpus = [{"model": "H200", "count": 1, "memory_mib": 9, "driver": "580"}]
    provenance = {"time": "2026-03-09T00:00:00Z", "commit": "a" * 40, "config": "wren"}
    provenance |= {"host": "a", "engine_version": "1", "devices": gpus}
    search = {"start": 1, "end": 16, "probe": 1, "finished": True, "failed": [32]}
    aim = {"goals": ["p99_ttft<=2"], "conc_search": search}
    return labels | figures | aim | {"provenance": provenance, "repeat": 1} | more


def odd_runs(chance):
    """A run, and the runs before it."""
    speed = chance.choice([0.7, 1, 1.3])
    now = [row(4, speed), row(16, speed), row(16, speed, repeat=2)]
    if chance.random() < 0.4:
        now = [with_turn(each, row(each["conc"], 1), each["repeat"] == 1) for each in now]
    days = [(day, 1 if day > 2 else 1.3) for day in (1, 2, 3, 4)]
    before = [row(conc, own, date=f"2026-03-0{day}") for day, own in days for conc in (4, 16)]
    # Damage that all rows share keeps them one curve, and so reaches the verdict's words.
    key = chance.choice(list(now[0]))
    is_figure = isinstance(now[0][key], int | float)
    odd = chance.choice(NUMBERS if is_figure else [HOSTILE, damaged(now[0][key], chance)])
    for rows in chance.choice([[now], [before], [now, before], [now, before], [now[1:2]]]):
        for each in rows:
            each[key] = odd
    if chance.random() < 0.5:
        now[1] = damaged(now[1], chance)
        before[-1][chance.choice(list(before[-1]))] = chance.choice(ODD_VALUES)
    return now, before


def assert_inert(html):
    assert not re.search(r"<xss|<img src=\"x|href=\"//x", html)


def run_in_process(folder, *arguments):
    summary = folder / "summary.md"
    summary.write_text("")
    env = dict.fromkeys(name for name in os.environ if name.startswith(("GITHUB_", "INFX_")))
    done = CliRunner().invoke(
        infx,
        ["results", *arguments],
        env=env | {"GITHUB_STEP_SUMMARY": str(summary)},
        standalone_mode=False,
    )
    if done.exception and not isinstance(done.exception, InfxError):
        raise done.exception
    assert_inert(MARKDOWN.render(summary.read_text()))
    return done.stdout


def write_runs(folder, now, before):
    (folder / "now.json").write_text(json.dumps(now))
    (folder / "before.json").write_text(json.dumps(before))
    return folder / "now.json", folder / "before.json"


def result_rows(chance, folder, plots=False):
    write_runs(folder, *odd_runs(chance))
    rows, form = ("now.json", "--baseline", "before.json"), chance.choice(["json", "table"])
    printed = [run_in_process(folder, "compare", *rows, "--format", form)]
    with patch.object(report, "can_plot", lambda: plots):
        printed.append(run_in_process(folder, "report", *rows, "--format", form))
    if (folder / "report.html").exists():
        assert_inert((folder / "report.html").read_text())
    ranked = ("table", "now.json", "--dollars-per-gpu-hour", "2", "--format")
    printed.append(run_in_process(folder, *ranked, form))
    for text in filter(None, printed) if form == "json" else ():
        strict_json(text)
    cells = csv.reader(io.StringIO(run_in_process(folder, *ranked, "csv")))
    assert not [cell for line in cells for cell in line if cell.startswith(("=", "@"))]


def trends(chance, _):
    settings, history, (now, before) = Settings(), Baseline({}), odd_runs(chance)
    for day, rows in enumerate([before[:2], before[2:4], before[4:6], before[6:], now], 1):
        origin = Origin(f"2026-{chance.choice(['03'] * 20 + ['00'])}-0{day}T00:00:00Z", "a" * 40)
        [content] = history_files.encode(origin, list(map(HistoryEntry, rows))).values()
        if chance.random() < 0.1:
            content = broken_json(json.loads(content), chance).encode()
        origin, entries = history_files.decode(content, "a.json")
        stored = [entry.row for entry in entries]
        parsed = parse_results(stored, "a.json", measurement_settings(settings), [])
        history.add(origin, (result for _, result in parsed))
    if found := curve_trends(history, compare_settings(settings)):
        assert_inert(render_trend(found, [], "https://example.invalid/a/b"))


def comments(chance, folder):
    now, before = write_runs(folder, *odd_runs(chance))
    with patch.object(report, "can_plot", lambda: False):
        written = report.write_report(local_project(), [now], folder / "a.html", None, None, before)
    assert_inert(MARKDOWN.render(answer_text(written.review, "a" * 40, "")))


def plotted_rows(chance, folder):
    result_rows(chance, folder, plots=report.can_plot())


SEEDS = {
    goals: 300,
    clients_files: 500,
    workload_files: 300,
    sheets: 100,
    marks: 100,
    vendors_tools: 900,
    shell_scripts: 100,
    accept_comments: 200,
    job_events: 100,
    result_rows: 40,
    trends: 100,
    comments: 60,
    plotted_rows: 1,
}


@pytest.mark.parametrize("read", SEEDS)
def test_damaged_input_is_read_or_refused(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    was_read = 0
    for seed in range(SEEDS[read]):
        print("seed", seed)
        with suppress(InfxError):
            read(random.Random(seed), tmp_path)
            was_read += 1
    assert was_read


def test_a_models_name_stays_text_in_the_title_of_its_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_runs(tmp_path, [row(4, 1, model=HOSTILE)], [])
    run_in_process(tmp_path, "table", "now.json")
    assert re.search("<h3>.*&lt;xss", MARKDOWN.render((tmp_path / "summary.md").read_text()))


def test_rows_in_the_wrong_form_are_told_the_cause(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps([row(4, 1)], indent=2))
    with pytest.raises(InfxError, match="one whole object on each line"):
        api.results(tmp_path / "a.jsonl", root=tmp_path)
    (tmp_path / "a.jsonl").write_text(json.dumps(row(4, 1, output_tput_per_gpu="40")))
    with pytest.warns(UserWarning, match='text where a number belongs: its output is "40"'):
        api.ranking(tmp_path / "a.jsonl", root=tmp_path)
