"""A row's throughput against its own latency."""

import gzip
import json

import pytest

from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.possible import why_impossible
from tests.measurements.evals.samples import LIMITS, benchmark
from tests.support.commands import shared

# Eight users on two GPUs, each reading 100 tokens a second.
LABELS = {"isl": 1000, "osl": 1000, "tp": 2, "conc": 8}
SOUND = {"tput_per_gpu": 800, "output_tput_per_gpu": 400, "median_e2el": 10, "median_intvty": 100}


def judged(row):
    return why_impossible(Measurement.parse(row, "", LIMITS))


@pytest.mark.parametrize(
    ("changed", "in_flight"),
    [
        ({}, None),
        ({"tput_per_gpu": 2400}, 24),
        ({"output_tput_per_gpu": 1200, "median_intvty": None}, 24),
        ({"output_tput_per_gpu": 1200, "median_e2el": None}, 24),
        ({"median_e2el": 30, "mean_e2el": 10}, None),
        # The prompts of a team's own may be of any length.
        ({"tput_per_gpu": 8000, "params": {"prompts": "chats.jsonl"}}, None),
    ],
)
def test_no_more_requests_are_in_flight_than_the_client_sends(changed, in_flight):
    why = judged(benchmark() | LABELS | SOUND | changed)
    assert f"needs {in_flight} requests" in why if in_flight else not why


@pytest.mark.parametrize("name", ["dsr1", "atom"])
def test_every_published_row_is_possible(name):
    rows = json.loads(gzip.decompress(shared(f"data/nightlies/{name}.json.gz").read_bytes()))
    assert rows
    assert not any(map(judged, rows))
