"""The error rates that docs/reference/figures.md gives, on ROCm/ATOM's public nightlies."""

import gzip
import json
import runpy
from collections import Counter

import pytest

from infx_actions.measurements.compare.baseline import Baseline, Origin
from infx_actions.measurements.compare.judge import CurveScope, compare
from tests.measurements.compare.test_compare import SETTINGS
from tests.measurements.evals.samples import measurements
from tests.support.commands import shared

# No limit was chosen on these models.
HELD_OUT = ("MiniMax", "gpt-oss")


def scored(held_out, speeds):
    """For each speed how many nights end in an alarm, and what a steady night costs."""
    scorer = runpy.run_path(str(shared("verdicts")))
    rows = json.loads(gzip.decompress(shared("data/nightlies/atom.json.gz").read_bytes()))
    counts = Counter()
    for night in scorer["steady_nights"](rows):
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
