"""Searches replayed on published curves, beside doubling and bisection."""

import gzip
import json
import math
import random
from collections import defaultdict
from itertools import pairwise

from infx_actions.jobs.search.probes import Probes
from infx_actions.planning.aim import ConcSearch
from tests.support.commands import shared

LABELS = "hw model framework precision spec_decoding disagg isl osl tp ep dp_attention"
FIGURES = ("median_tpot", "median_e2el", "median_ttft", "p99_tpot", "p99_ttft")


def nights():
    """Each night's curve of one latency, with the night's before it. A curve is {conc: seconds}."""
    series = defaultdict(lambda: defaultdict(dict))
    for name in ("atom", "dsr1"):
        for row in json.loads(
            gzip.decompress(shared(f"data/nightlies/{name}.json.gz").read_bytes())
        ):
            for figure in FIGURES:
                if row.get(figure):
                    key = (figure, *map(row.get, LABELS.split()))
                    series[key][row["date"]][row["conc"]] = row[figure]
    for by_date in series.values():
        curves = [by_date[date] for date in sorted(by_date) if len(by_date[date]) >= 3]
        yield from pairwise(curves)


def between(curve, conc):
    """A straight line between the measured points, in logarithms."""
    pairs = list(pairwise(sorted(curve.items())))
    (low, at_low), (high, at_high) = next((p for p in pairs if conc <= p[1][0]), pairs[-1])
    return at_low * (at_high / at_low) ** (math.log(conc / low) / math.log(high / low))


def cases(seed=1):
    """A goal for each rising curve, as (range, load, earlier load, true capacity)."""
    chance = random.Random(seed)
    for before, curve in nights():
        if all(curve[low] < curve[high] for low, high in pairwise(sorted(curve))):
            start, end = min(curve), max(curve)
            edge = start * (end / start) ** chance.random()
            limit = between(curve, edge)
            yield (
                (start, end),
                lambda conc, curve=curve, limit=limit: between(curve, conc) / limit,
                lambda conc, before=before, limit=limit: between(before, conc) / limit,
                math.floor(edge),
            )


def searched(load, start, end, earlier=None):
    probes = Probes(ConcSearch(start, end, tuple((earlier or {}).items())))
    while conc := probes.next():
        assert start <= conc <= end and conc not in probes.loads
        probes.loads[conc] = load(conc)
    return probes


def bisection(load, met, missed):
    """How many probes it takes to the same precision, halving the ratio of the two."""
    count = 0
    while met < 0.95 * (missed - 1):
        conc = min(max(round(math.sqrt(max(met, 1) * missed)), met + 1), missed - 1)
        met, missed, count = (
            (conc, missed, count + 1) if load(conc) <= 1 else (met, conc, count + 1)
        )
    return count


def doubling(load, start, end):
    met, conc, count = start - 1, start, 1
    while load(conc) <= 1 and conc < end:
        met, conc, count = conc, min(2 * conc, end), count + 1
    return count + (bisection(load, met, conc) if load(conc) > 1 else 0)
