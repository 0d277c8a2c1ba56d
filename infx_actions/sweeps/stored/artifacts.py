"""What a run left behind: its result rows and, if it stored them, its plan and decision."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from infx_actions.core.errors import InfxError, InputError, OutsideError
from infx_actions.core.files import parse_json
from infx_actions.core.text import listing, shorten
from infx_actions.github.archive import ARCHIVE_BYTES, UNPACKED_BYTES, BadArchive, json_members
from infx_actions.github.client import GitHub
from infx_actions.github.events import Payload
from infx_actions.github.failures import GitHubError
from infx_actions.jobs.dispatch.carried import JobOrigin
from infx_actions.jobs.dispatch.jobs import MATRIX_JOBS, ScheduledJob
from infx_actions.measurements.points.attempts import superseded
from infx_actions.measurements.points.bundles import bundles_among
from infx_actions.measurements.points.defects import sentences
from infx_actions.measurements.points.eval_score import EvalScore
from infx_actions.measurements.points.measurement import Measurement
from infx_actions.measurements.points.settings import MeasurementSettings
from infx_actions.planning.gate.decision import Decision
from infx_actions.planning.gate.labels import SweepKind
from infx_actions.planning.plan import own_fingerprints
from infx_actions.planning.plan.file import PlanJson
from infx_actions.planning.workloads import AGENTIC
from infx_actions.sweeps.results.files import Results
from infx_actions.sweeps.stored.listing import (
    Artifact,
    download_archive,
    every_artifact,
    newest_by_name,
    run_artifacts,
)
from infx_actions.sweeps.stored.record import PLAN, RecordFiles

IDENTITY = "source-identity"
AGGREGATES = ("results_bmk", "eval_results_all")
AGENTIC_PREFIX, AGAIN_PREFIX = "bmk_agentic_", "again_"
# Each costs a request, of the thousand that a workflow's token has in an hour.
MOST_DOWNLOADS = 600
# A parsed value takes many times its bytes, and a row more still.
MOST_VALUES, MOST_ROWS = 2_000_000, 20_000


class Unreadable(InfxError):
    """A run whose artifacts are of no use. The message follows "Run N"."""


class NoResults(Unreadable):
    """A run that executed nothing, as most runs of a pull request do."""


@dataclass(frozen=True, slots=True)
class Contents:
    results: Results
    # InferenceX's own workflow stores no plan, and a decision only for a fork.
    plan: PlanJson | None
    decision: Decision | None
    # The day on which the first of the result artifacts expires; empty if unknown.
    expires: str
    notes: tuple[str, ...]
    # The names of its video bundles. None where they cannot be told from their names.
    bundles: tuple[str, ...] | None = None
    # Where its carried jobs were measured, by their ids.
    origins: Mapping[str, JobOrigin] = field(default_factory=dict)
    # What was measured again. It enters the verdict, and is no result to publish or reuse.
    repeats: tuple[Measurement, ...] = ()
    # As `Schedule.groups`.
    groups: Mapping[str, list[ScheduledJob]] = field(default_factory=dict)
    # Those of its plan and results, by ours, if the repository's own code gave them.
    fingerprints: own_fingerprints.FingerprintTable = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class RunRecord:
    """What a run stored before its first job."""

    plan: PlanJson | None = None
    decision: Decision | None = None
    origins: Mapping[str, JobOrigin] = field(default_factory=dict)
    groups: Mapping[str, list[ScheduledJob]] = field(default_factory=dict)


def read_record(github: GitHub, run_id: int) -> RunRecord:
    """What a run stored before its first job. It has that even if it ran none."""
    return _record(_Downloads(github), run_artifacts(github, run_id, name=PLAN))


def read_run(github: GitHub, run_id: int, settings: MeasurementSettings) -> Contents:
    """A run's results and record. Raises `Unreadable` without a usable row or video bundle."""
    listed = every_artifact(github, run_id)
    named = newest_by_name(listed)
    replaced = superseded(named, {name: artifact.created for name, artifact in named.items()})
    with_rows = [a for a in named.values() if _holds_rows(a) and a.name not in replaced]
    # A bundle is named by a fingerprint, and those of InferenceX's own workflow are not ours.
    knows_bundles = bool(settings.video_bundle_prefix) and PLAN in named
    bundles = [named[name] for name in bundles_among(named, settings) if knows_bundles]
    with_results = [*with_rows, *bundles]
    if not with_results:
        raise _without_results(named)
    live = [artifact for artifact in with_results if not artifact.expired]
    if not live:
        raise _expired(with_results)
    live_bundles = tuple(artifact.name for artifact in bundles if not artifact.expired)
    downloads = _Downloads(github)
    record = _record(downloads, named)
    results = _rows(downloads, [a for a in live if _holds_rows(a)], settings)
    _drop_earlier_attempts(results, downloads, named, replaced)
    reported: list[Measurement | EvalScore] = [*results.benchmarks, *results.evals]
    if not live_bundles and all(result.defects for result in reported):
        causes = [f"`{finding.file}`: {finding.message}" for finding in results.findings[:1]]
        causes += (f"`{each}`: {sentences(each.defects)} Sweep again." for each in reported[:1])
        raise Unreadable(
            f"has no usable benchmark or eval row. {next(iter(causes), 'Sweep again.')}"
        )
    notes = [f"In `{finding.file}`: {finding.message}" for finding in results.findings[:10]]
    if gone := [f"`{artifact.name}`" for artifact in with_results if artifact.expired]:
        notes.append(f"Expired, and so not read: {listing(gone, 5)}.")
    if sum(_holds_rows(artifact) for artifact in listed) > len(with_rows):
        notes.append("Several attempts of a job left results; the newest count.")
    expires = min((artifact.expires[:10] for artifact in live if artifact.expires), default="")
    return Contents(
        results,
        record.plan,
        record.decision,
        expires,
        tuple(notes),
        live_bundles if knows_bundles else None,
        record.origins,
        _repeats(downloads, named, settings),
        record.groups,
        _fingerprints(downloads, named),
    )


def _holds_rows(artifact: Artifact) -> bool:
    return artifact.name in AGGREGATES or artifact.name.startswith(AGENTIC_PREFIX)


class _Downloads:
    """The downloads of one run, which share their limits."""

    def __init__(self, github: GitHub) -> None:
        self.github = github
        self.packed_room, self.room, self.values = ARCHIVE_BYTES, UNPACKED_BYTES, 0

    def files(self, artifact: Artifact) -> dict[str, bytes]:
        if artifact.expired:
            raise _expired([artifact])
        try:
            files = json_members(self._archive(artifact), self.room)
            self.values += sum(data.count(mark) for data in files.values() for mark in b",[{")
            if self.values > MOST_VALUES:
                raise BadArchive(f"passes the limit of {MOST_VALUES:,} JSON values for a run")
        except BadArchive as error:
            name = shorten(artifact.name)
            raise Unreadable(f"has an artifact `{name}` that {error}. Sweep again.") from None
        self.room -= sum(map(len, files.values()))
        return files

    def _archive(self, artifact: Artifact) -> bytes:
        too_large = BadArchive(
            f"is larger than the limit of {ARCHIVE_BYTES // 2**20} MiB for a run"
        )
        if artifact.size > self.packed_room:
            raise too_large
        try:
            data = download_archive(self.github, artifact.id, self.packed_room)
        except OutsideError as error:
            if isinstance(error, GitHubError) and error.status == 410:
                raise _expired([artifact]) from None
            raise
        except InfxError:
            raise too_large from None
        self.packed_room -= len(data)
        return data


def _rows(downloads: _Downloads, live: list[Artifact], settings: MeasurementSettings) -> Results:
    results = Results(settings)
    _add_artifacts(results, downloads, (a for a in live if a.name in AGGREGATES))
    # InferenceX makes no aggregate of a sweep that is only agentic; any other holds these rows.
    if not any(each.deployment.scenario == AGENTIC for each in results.benchmarks):
        singles = [artifact for artifact in live if artifact.name not in AGGREGATES]
        if len(singles) > MOST_DOWNLOADS:
            raise Unreadable(
                f"has no aggregate, and more than the limit of {MOST_DOWNLOADS} result artifacts. "
                "Run its `collect-results` job."
            )
        _add_artifacts(results, downloads, singles)
    return results


def _repeats(
    downloads: _Downloads, named: dict[str, Artifact], settings: MeasurementSettings
) -> tuple[Measurement, ...]:
    """Where they are gone, what they settled is a suspicion again."""
    kept = [a for a in named.values() if a.name.startswith(AGAIN_PREFIX) and not a.expired]
    _add_artifacts(results := Results(settings), downloads, kept[:MATRIX_JOBS])
    return tuple(results.benchmarks)


def _drop_earlier_attempts(
    results: Results, downloads: _Downloads, named: dict[str, Artifact], replaced: dict[str, str]
) -> None:
    """An aggregate that the first release collected holds the rows of every attempt of a job."""
    counts = Counter(each.point_key for each in results.benchmarks)
    if max(counts.values(), default=0) < 2:
        return
    earlier = [named[name] for name in replaced if name.startswith("bmk_")]
    if len(earlier) > MOST_DOWNLOADS:
        raise Unreadable(f"has more than the limit of {MOST_DOWNLOADS} reruns. Sweep again.")
    _add_artifacts(stale := Results(results.settings), downloads, earlier)
    surplus = Counter(json.dumps(each.raw, sort_keys=True) for each in stale.benchmarks)
    kept = []
    for each in results.benchmarks:
        content = json.dumps(each.raw, sort_keys=True)
        if surplus[content] and counts[each.point_key] > 1:
            surplus[content] -= 1
            counts[each.point_key] -= 1
        else:
            kept.append(each)
    results.benchmarks = kept


def _add_artifacts(results: Results, downloads: _Downloads, artifacts: Iterable[Artifact]) -> None:
    for artifact in artifacts:
        for name, data in sorted(downloads.files(artifact).items()):
            _add_file(results, data, shorten(f"{artifact.name}/{name}", 200))


def _add_file(results: Results, data: bytes, name: str) -> None:
    try:
        value = parse_json(data, name)
        held = len(results.benchmarks) + len(results.evals) + len(results.findings)
        if held + (len(value) if isinstance(value, list) else 1) > MOST_ROWS:
            raise Unreadable(f"has more than the limit of {MOST_ROWS:,} result rows. Sweep less.")
        results.add(value, name)
    except InputError as error:
        results.findings += error.findings


def _record(downloads: _Downloads, named: dict[str, Artifact]) -> RunRecord:
    try:
        if PLAN in named:
            files = RecordFiles(downloads.files(named[PLAN]).get)
            plan, decision, schedule = files.plan(), files.decision(), files.schedule()
            if schedule is None:
                return RunRecord(plan, decision)
            return RunRecord(plan, decision, schedule.origins, schedule.groups)
        if IDENTITY in named:
            name = "source_identity.json"
            data = downloads.files(named[IDENTITY]).get(name, b"")
            return RunRecord(decision=_as_decision(Payload(parse_json(data, name), name)))
    except InputError as error:
        cause = error.findings[0]
        raise Unreadable(f"has a missing or damaged `{cause.file}`. {cause.message}") from None
    return RunRecord()


def _fingerprints(
    downloads: _Downloads, named: dict[str, Artifact]
) -> own_fingerprints.FingerprintTable:
    if not (artifact := named.get(own_fingerprints.ARTIFACT)):
        return {}
    name = own_fingerprints.FILE
    try:
        return own_fingerprints.parse_fingerprints(downloads.files(artifact).get(name, b""), name)
    except InputError as error:
        raise Unreadable(f"has a damaged `{name}`. {error.findings[0].message}") from None


def _as_decision(identity: Payload) -> Decision:
    flags = {name: identity.need(name, bool) for name in ("evals_only", "agentx_fast")}
    return Decision(
        sweep=True,
        reason="",
        kind=SweepKind(**flags),
        pr_number=identity.need("pr_number", int),
        head_sha=identity.need("head_sha", str),
        checkout_sha=identity.text("merge_sha"),
    )


def _without_results(named: dict[str, Artifact]) -> Unreadable:
    if any(name.startswith(("bmk_", "eval_")) for name in named):
        return Unreadable("never collected its results. Run its `collect-results` job.")
    return NoResults("left no results: it executed no benchmark, or its artifacts were deleted.")


def _expired(artifacts: Iterable[Artifact]) -> Unreadable:
    names = listing((f"`{shorten(artifact.name)}`" for artifact in artifacts), 3)
    return Unreadable(f"has expired artifacts ({names}). Sweep again.")
