"""The rules for an item's `goals` and `conc-search`."""

from collections.abc import Iterator, Mapping

from infx_actions.core.document import KeyPath
from infx_actions.core.errors import InputError
from infx_actions.planning.aim import CONC_SEARCH, GOALS, Aim
from infx_actions.planning.configs.model import WrittenItem
from infx_actions.planning.goals import Goal, GoalError
from infx_actions.planning.params import REQUEST_RATE

_UNSTATED = Aim()


def read_aim(written: WrittenItem, params: Mapping[str, object]) -> Aim:
    if written.item.keys().isdisjoint((GOALS, CONC_SEARCH)):
        return _UNSTATED
    if faults := [written.finding("schema", *fault) for fault in _faults(written, params)]:
        raise InputError(faults)
    return Aim.from_json(written.item)


def _faults(written: WrittenItem, params: Mapping[str, object]) -> Iterator[tuple[KeyPath, str]]:
    item = written.item
    for place, text in enumerate(item.get(GOALS, ())):
        try:
            Goal.parse(text)
        except GoalError as error:
            yield (GOALS, place), str(error)
    if CONC_SEARCH not in item:
        return
    at = (CONC_SEARCH,)
    if GOALS not in item:
        yield at, "`conc-search` needs something to search for. Add `goals: [p99_ttft<=2]`."
    if item[CONC_SEARCH]["start"] > item[CONC_SEARCH]["end"]:
        yield (*at, "start"), "`start` is above `end`. Swap them."
    if REQUEST_RATE in params:
        yield at, f"With `{REQUEST_RATE}`, the concurrency does not set the load. Remove one."
    if "srt-recipe" in item:
        yield at, "A recipe is written for its own concurrencies. Give `conc-list`."
