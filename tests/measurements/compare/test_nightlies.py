"""The error rates that docs/reference/figures.md gives, on ROCm/ATOM's public nightlies."""

import gzip
import json
import runpy
from collections import Counter, defaultdict
from itertools import product

import pytest

from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.judge import CurveScope, compare
from infx_actions.measurements.compare.settings import compare_settings
from infx_actions.measurements.compare.turn_statistics import MOST_PAIRS, base_goes_first
from infx_actions.measurements.compare.turns import judge_turns, with_turn
from infx_actions.measurements.points.settings import measurement_settings
from tests.measurements.compare.test_compare import SETTINGS
from tests.measurements.evals.samples import measurements
from tests.support.commands import shared

# No limit was chosen on these models.
HELD_OUT = ("MiniMax", "gpt-oss")


def atom_rows():
    return json.loads(gzip.decompress(shared("data/nightlies/atom.json.gz").read_bytes()))


def scored(held_out, speeds):
    """For each speed how many nights end in an alarm, and what a steady night costs."""
    scorer = runpy.run_path(str(shared("verdicts")))
    counts = Counter()
    for night in scorer["steady_nights"](atom_rows()):
        if night.name.startswith(HELD_OUT) != held_out:
            continue
        counts.update(nights=1, points=len(night.rows))
        baseline = Baseline({})
        for result in measurements(*night.earlier):
            baseline.add(Origin(result.raw["date"]), [result])
        for speed in speeds:
            first = measurements(*(scorer["at_speed"](row, speed) for row in night.rows))
            found = compare(first, [], baseline, SETTINGS, CurveScope.WHOLE)
            if places := found.to_json()["measure-again"]:
                reruns = (
                    scorer["at_speed"](night.reruns[n], speed) | {"repeat": 2} for n in places
                )
                both = [*first, *measurements(*reruns)]
                found = compare(both, [], baseline, SETTINGS, CurveScope.WHOLE)
            counts[speed] += found.status != "PASS"
            counts["again"] += len(places) if speed == 1 else 0
    return dict(counts)


@pytest.mark.parametrize(
    ("held_out", "expected"),
    [
        (False, {"nights": 123, "points": 753, "again": 42, 1: 2, 0.98: 21, 0.97: 82, 0.95: 121}),
        (True, {"nights": 82, "points": 585, "again": 9, 1: 0, 0.98: 15, 0.97: 64, 0.95: 82}),
    ],
)
def test_false_alarms_and_losses_caught(held_out, expected):
    assert scored(held_out, (1, 0.98, 0.97, 0.95)) == expected


def machines():
    """24 nights in a row of one point stand in for 24 turns, with their real steps and dips."""
    points = defaultdict(list)
    for row in sorted(atom_rows(), key=lambda row: row["date"]):
        points[
            tuple(row[key] for key in ("model", "framework", "isl", "osl", "tp", "conc"))
        ].append(row)
    turns = 2 * MOST_PAIRS
    for nights in points.values():
        yield from (nights[end - turns : end] for end in range(turns, len(nights) + 1, turns))


def test_error_rates_of_turns_on_real_noise():
    at_speed, counts = runpy.run_path(str(shared("verdicts")))["at_speed"], Counter()
    for nights, speed in product(machines(), (1, 0.98, 0.96)):
        rows = []
        for pair in range(MOST_PAIRS):
            base, head = nights[2 * pair : 2 * pair + 2][:: 1 if base_goes_first(pair) else -1]
            head = at_speed(head, speed) | {"repeat": pair + 1}
            rows += measurements(with_turn(head, base, base_goes_first(pair)))
            turns = judge_turns(rows, measurement_settings(SETTINGS), compare_settings(SETTINGS))
            if turns.is_settled:
                break
        counts[speed, compare(rows, [], Baseline({}), SETTINGS, CurveScope.PART).status] += 1
    found = {s: [counts[s, status] for status in ("PASS", "WARN", "FAIL")] for s in (1, 0.98, 0.96)}
    assert found == {1: [108, 24, 1], 0.98: [20, 48, 65], 0.96: [1, 24, 108]}
