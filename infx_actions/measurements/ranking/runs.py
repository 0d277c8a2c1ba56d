"""What was known of a deployment after each of its runs."""

from collections.abc import Iterable, Iterator

from infx_actions.measurements.compare.baseline import Origin
from infx_actions.measurements.points.deployment import BASELINE_LABELS, Key
from infx_actions.measurements.points.measurement import Measurement

DatedRow = tuple[Origin, Measurement]


def after_each_run(rows: Iterable[DatedRow]) -> Iterator[list[DatedRow]]:
    """Of one deployment, oldest first. A run takes the place of the last, unless it appends."""
    runs: dict[Origin, list[DatedRow]] = {}
    for origin, row in rows:
        runs.setdefault(origin, []).append((origin, row))
    known: list[DatedRow] = []
    for origin in sorted(runs):
        concs = {row.conc for _, row in runs[origin]}
        kept = [old for old in known if old[1].conc not in concs]
        # Where each row has its own time, a day's run goes on until a point comes again.
        is_same_day = bool(known) and _day(known[-1][0]) == _day(origin)
        goes_on = is_same_day and len(kept) == len(known) and not (origin.commit or origin.run_id)
        if not (origin.appends or goes_on):
            kept = []
        known = kept + runs[origin]
        yield known


def newest_rows(rows: Iterable[DatedRow]) -> list[DatedRow]:
    """Each deployment as it was last measured, so that a faster past does not speak for today."""
    deployments: dict[Key, list[DatedRow]] = {}
    for origin, row in rows:
        each = row.deployment
        key = each.key(BASELINE_LABELS), each.hardware, each.model_name, row.is_synthetic
        known = deployments.setdefault(key, [])
        # A history comes oldest first and may be long, so what is replaced is dropped at once.
        if known and not origin.appends and _day(known[0][0]) < _day(origin):
            known[:] = [old for old in known if _day(old[0]) >= _day(origin)]
        known.append((origin, row))
    return [dated for own in deployments.values() for dated in list(after_each_run(own))[-1]]


def _day(origin: Origin) -> str:
    return origin.date[:10]
