"""A goal: a limit on one latency of a result row, such as `p99_ttft<=2`."""

import math
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from infx_actions.core.errors import UsageError
from infx_actions.core.text import nearest, shorten

_STATISTICS = ("mean", "median", "p75", "p90", "p95", "p99", "p99.9")
# Interactivity is tokens a second for one user, and the only one where more is better.
_INTERACTIVITY = "intvty"
_METRICS = ("ttft", "tpot", "itl", "e2el", _INTERACTIVITY)
_FIGURES = [f"{statistic}_{metric}" for statistic in _STATISTICS for metric in _METRICS]
_OTHER_WORDS = {
    "p50": "median",
    "avg": "mean",
    "interactivity": _INTERACTIVITY,
    "e2e": "e2el",
    "latency": "e2el",
}
_SIGNS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
_UNITS_A_SECOND = {"": 1, "s": 1, "ms": 1000}
_FORM = re.compile(r"([\w. -]+?) ?(<=|>=|<|>) ?([0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?) ?(ms|s|)")


class GoalError(UsageError):
    """Text that is no goal. The message quotes it and gives the remedy."""


class HasLatencies(Protocol):
    def latency(self, statistic: str, metric: str) -> float | None: ...


@dataclass(frozen=True, slots=True)
class Goal:
    statistic: str
    metric: str
    sign: str
    # In seconds, or for interactivity in tokens a second.
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Goal":
        """Raises `GoalError`. `str` of a goal parses to the same goal."""
        refusal = f"`{shorten(text, 60)}` is no goal."
        spelled = " ".join(text.lower().replace("≤", "<=").replace("≥", ">=").split())
        parts = _FORM.fullmatch(shorten(spelled, 100))
        if not parts:
            raise GoalError(
                f"{refusal} Write a figure, `<=` or `>=`, and a number, such as `p99_ttft<=2`, "
                "`p99_tpot<=50ms` or `median_intvty>=30`. In a shell, put it in quotes."
            )
        name, sign, amount, unit = parts.groups()
        figure = name.replace("p50_", "median_")
        if figure not in _FIGURES:
            raise GoalError(f"{refusal} {_remedy(name, sign + amount + unit)}")
        statistic, metric = figure.split("_")
        goal = cls(statistic, metric, sign, float(amount) / _UNITS_A_SECOND[unit])
        if not 0 < goal.limit < math.inf:
            raise GoalError(f"{refusal} Its limit must be a number above 0.")
        if goal.is_ceiling == (metric == _INTERACTIVITY):
            better, right = ("More", ">=") if goal.is_ceiling else ("Less", "<=")
            raise GoalError(
                f"{refusal} {better} `{metric}` is better. Did you mean `{figure}{right}{amount}`?"
            )
        if unit and metric == _INTERACTIVITY:
            raise GoalError(f"{refusal} `{metric}` is in tokens a second, so leave out `{unit}`.")
        return goal

    @property
    def figure(self) -> str:
        """The key of a result row that it limits, such as `p99_ttft`."""
        return f"{self.statistic}_{self.metric}"

    @property
    def is_ceiling(self) -> bool:
        return self.sign.startswith("<")

    @property
    def unit(self) -> str:
        return "tok/s" if self.metric == _INTERACTIVITY else "s"

    def value(self, measured: HasLatencies) -> float | None:
        """The figure that it limits; None if that was not measured."""
        return measured.latency(self.statistic, self.metric)

    def is_met(self, measured: HasLatencies) -> bool:
        """A figure that was not measured meets no goal."""
        value = self.value(measured)
        return value is not None and _SIGNS[self.sign](value, self.limit)

    def load(self, measured: HasLatencies) -> float | None:
        """How much of the goal is used up: 1 at the limit, and more beyond it, for either sign."""
        value = self.value(measured)
        return value and (value / self.limit if self.is_ceiling else self.limit / value)

    def miss(self, measured: HasLatencies) -> float | None:
        """How far the figure is beyond the limit, as a share of the limit; 0 within it."""
        value = self.value(measured)
        if value is None:
            return None
        return 0.0 if self.is_met(measured) else abs(value - self.limit) / self.limit

    def __str__(self) -> str:
        return f"{self.figure}{self.sign}{self.limit:.12g}"


def parse_goals(texts: Iterable[str]) -> tuple[Goal, ...]:
    """The goals in the order given, each once. Raises `GoalError`."""
    return tuple(dict.fromkeys(map(Goal.parse, texts)))


def _remedy(name: str, rest: str) -> str:
    words = [_OTHER_WORDS.get(word, word) for word in re.split("[_ -]+", name)]
    # `ttft_p99` has its words the wrong way round, and `ttft` lacks its statistic.
    words.sort(key=lambda word: word not in _STATISTICS)
    if len(words) == 1 and words[0] in _METRICS:
        words.insert(0, "p99")
    if meant := nearest("_".join(words), _FIGURES):
        return f"Did you mean `{meant}{rest}`?"
    return (
        f"Its figure is one of {', '.join(_STATISTICS)}, then `_`, then one of "
        f"{', '.join(_METRICS)}."
    )
