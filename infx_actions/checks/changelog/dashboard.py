"""The published points that a merge would take off InferenceX's dashboard.

The dashboard shows each curve from one run, the newest that has a point on it. So a sweep replaces
every curve that it touches, whichever configs the old points came from.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

from infx_actions.core.document import dig
from infx_actions.core.findings import Finding, Level
from infx_actions.core.settings import Settings
from infx_actions.core.text import listing, plural
from infx_actions.measurements.points.deployment import Deployment, Key, gpu_of
from infx_actions.measurements.points.settings import measurement_settings
from infx_actions.measurements.points.values import text
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.plan.alignment import link_of
from infx_actions.planning.plan.entries import Entry
from infx_actions.planning.plan.log_change import entries_of
from infx_actions.planning.plan.planner import Analysis
from infx_actions.planning.workloads import DEFAULT_SCENARIOS, FIXED


@dataclass(frozen=True, slots=True)
class ConfigPoint:
    config: str
    deployment: Deployment
    conc: int

    @property
    def place(self) -> Key:
        """A key that is equal for a point before and after tuning, in any config of its curve."""
        own = self.deployment
        return own.key(("workers", "kv_offloading", "kv_offload_backend", "params")), self.conc


Curves = dict[Key, list[ConfigPoint]]


def lost_points(analysis: Analysis) -> Iterator[Finding]:
    entries, comparison = analysis.entries, analysis.comparison
    settings = comparison.head.project.settings
    if not _results(settings)["ingest_repositories"]:
        return
    # The first joins the published curve, and the second keeps the run off the dashboard.
    if any(entry.has("append-only") or entry.has("evals-only") for entry in entries):
        return
    jobs = [job for job in analysis.selection.throughput if job.scenario in DEFAULT_SCENARIOS]
    swept = _curves(jobs, settings)
    before = _curves(_neighbours(comparison.base, jobs, settings), settings)
    merged = entries_of(analysis.log.base) if analysis.log else []
    configured = _curves(_neighbours(comparison.head, jobs, settings), settings)
    first_entry = {key: entry for entry in reversed(entries) for key in entry.keys}
    for curve, new in swept.items():
        places = {point.place for point in new}
        old = _still_published(before.get(curve, []), merged)
        gone = [point for point in old if point.place not in places]
        kept = {point.config for point in configured.get(curve, [])}
        left_out = kept - {point.config for point in new}
        entry = first_entry[new[0].config]
        if hidden := [point for point in gone if point.config in left_out]:
            yield _hidden(entry, new, hidden)
        if dropped := [point for point in gone if point.config not in left_out]:
            yield _dropped(entry, new, dropped, [p for p in old if p.config not in left_out])


def _still_published(points: list[ConfigPoint], merged: list[Any]) -> list[ConfigPoint]:
    """A curve's points, less those of configs that the changelog shows a merge to have hidden."""
    configs = {point.config for point in points}
    if len(configs) < 2:
        return points
    hidden: set[str] = set()
    shown: set[str] = set()
    for _, entries in groupby(merged, link_of):
        swept, appends = set(), False
        for entry in entries:
            swept |= _benchmarked(entry, configs, points[0].deployment.scenario)
            appends = appends or bool(dig(entry, "append-only"))
        if swept and not appends:
            hidden, shown = (hidden | shown) - swept, swept
        elif swept:
            hidden, shown = hidden - swept, shown | swept
    return [point for point in points if point.config not in hidden]


def _benchmarked(entry: Any, configs: set[str], kind: str) -> set[str]:
    """Which of the configs a merged entry benchmarked. No schema has checked such an entry."""
    patterns, kinds = dig(entry, "config-keys"), dig(entry, "scenario-type") or DEFAULT_SCENARIOS
    if not isinstance(patterns, list) or not isinstance(kinds, list | tuple) or kind not in kinds:
        return set()
    if dig(entry, "evals-only") or dig(entry, "all-evals"):
        return set()
    return {key for key in configs for pattern in patterns if fnmatchcase(key, str(pattern))}


def _hidden(entry: Entry, new: list[ConfigPoint], hidden: list[ConfigPoint]) -> Finding:
    configs = listing((f"`{key}`" for key in dict.fromkeys(p.config for p in hidden)), 5)
    message = (
        f"This sweep replaces the dashboard's curve `{_curve_name(new[0])}`, and so hides "
        f"{plural(len(hidden), 'point')} of {configs}, which it does not run: {_listed(hidden)}. "
        "Name every config of the curve in the entry, or use `append-only` if you only add points."
    )
    finding = entry.finding("hidden-points", "config-keys", message, "warning")
    return replace(finding, subject=new[0].config, cause=_curve_name(new[0]))


def _dropped(
    entry: Entry, new: list[ConfigPoint], dropped: list[ConfigPoint], old: list[ConfigPoint]
) -> Finding:
    """The finding for points that an entry takes off a curve.

    Trading points for others is ordinary tuning. A curve that gets shorter is worth a look.
    """
    message = (
        f"The dashboard's curve `{_curve_name(new[0])}` goes from {len(old):,} to "
        f"{plural(len(new), 'point')}, and loses {_listed(dropped)}. "
        "Keep those that are on its frontier, unless new points cover them."
    )
    level: Level = "warning" if len(new) < len(old) else "notice"
    finding = entry.finding("dropped-points", "config-keys", message, level)
    return replace(finding, subject=new[0].config, cause=_curve_name(new[0]))


def _neighbours(fleet: Fleet, jobs: list[MatrixJob], settings: Settings) -> list[MatrixJob]:
    """The jobs that may share a curve with these. The other configs need not be read."""
    measurement, aliases = measurement_settings(settings), _results(settings)["framework_aliases"]

    def family(row_or_config: object) -> Key:
        fields = ("model-prefix", "precision", "framework", "runner")
        model, precision, framework, runner = (
            text(dig(row_or_config, field)).strip().lower() for field in fields
        )
        return model, precision, aliases.get(framework, framework), gpu_of(runner, measurement)

    families = {family(job.row) for job in jobs}
    keys = (key for key, (file, *_) in fleet.sources.items() if family(file.data[key]) in families)
    return expand([fleet.config(key) for key in keys], Filters(DEFAULT_SCENARIOS))


def _curves(jobs: Iterable[MatrixJob], settings: Settings) -> Curves:
    measurement = measurement_settings(settings)
    aliases = _results(settings)["framework_aliases"]
    curves: Curves = {}
    for job in jobs:
        deployment = Deployment.planned(job, measurement)
        points = (ConfigPoint(job.config_key, deployment, conc) for conc in job.concurrencies)
        curves.setdefault(_replaced_together(deployment, aliases), []).extend(points)
    return curves


def _results(settings: Settings) -> dict[str, Any]:
    return settings.section("results", dict)


def _replaced_together(deployment: Deployment, aliases: Mapping[str, str]) -> Key:
    """The key of the points that the dashboard replaces together.

    At fixed lengths the dashboard keeps disaggregated and offloaded points apart as well.
    """
    curve = deployment.curve_key(aliases)
    if deployment.scenario != FIXED:
        return curve
    return (*curve, deployment.disagg, deployment.kv_offloading != "none")


def _curve_name(point: ConfigPoint) -> str:
    return point.deployment.on_curve({}).curve_name


def _listed(points: list[ConfigPoint]) -> str:
    """The points by layout, such as `TP8 at 4 and 8; TP4 at 64`."""
    layouts: dict[str, set[int]] = {}
    for point in points:
        layouts.setdefault(point.deployment.layout_name, set()).add(point.conc)
    named = [f"{layout} at {listing(sorted(concs), 8)}" for layout, concs in layouts.items()]
    if len(named) > 6:
        named[6:] = [plural(len(named) - 6, "more layout")]
    return "; ".join(named)
