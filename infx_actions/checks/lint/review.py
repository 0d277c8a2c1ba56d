"""Running every rule: over what a change adds, or over a whole project."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from fnmatch import fnmatchcase
from functools import cache

from infx_actions.checks.golden.library import Library
from infx_actions.checks.lint.novelty import Identity, added_findings, origin_of, origins, tally
from infx_actions.checks.lint.outcome import Note, Remark, findings_in, notes_in
from infx_actions.checks.lint.reading.deployments import LintTarget, Reader
from infx_actions.checks.lint.reading.references import UNREADABLE, References, unreadable
from infx_actions.checks.lint.rules.acceptance import golden_al, has_table
from infx_actions.checks.lint.rules.chat_template import chat_template
from infx_actions.checks.lint.rules.deprecation import deprecated
from infx_actions.checks.lint.rules.engines import (
    Upstream,
    engine_first,
    upstream_configs,
    upstream_image,
)
from infx_actions.checks.lint.rules.metrics import dynamo_metrics
from infx_actions.checks.lint.rules.orchestration import pinned_orchestration
from infx_actions.checks.lint.rules.patches import (
    earlier_waivers,
    engine_patch,
    find_waiver,
    waived,
)
from infx_actions.checks.lint.rules.streaming import on_same_curves, stream_interval
from infx_actions.checks.lint.rules.switches import architecture_override, draft_precision
from infx_actions.checks.lint.settings import OPTIONAL_RULES, STANDARD_RULES, lint_settings
from infx_actions.core.change import Change
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors, with_levels
from infx_actions.core.project import Project
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.diff.comparison import Comparison
from infx_actions.planning.diff.diff import diffs
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.workloads import SCENARIOS

# The causes of findings whose level no setting changes.
_EXEMPT = "exempt"
_STALE_PIN = "stale-pin"
_IN_THE_BASE = "in-the-base"
_FIXED_LEVEL = (_EXEMPT, _STALE_PIN, _IN_THE_BASE)

Rule = Callable[[LintTarget], Iterable[Remark]]
# The rules that need nothing but a deployment.
_DEPLOYMENT_RULES: dict[str, Rule] = {
    "architecture-override": architecture_override,
    "chat-template": chat_template,
    "engine-patch": engine_patch,
    "draft-precision": draft_precision,
    "stream-interval": stream_interval,
    "dynamo-metrics": dynamo_metrics,
    "pinned-orchestration": pinned_orchestration,
}
# Their errors stop a sweep, however old they are.
_SWEEP_RULES = ("draft-precision", "stream-interval", "dynamo-metrics")


@dataclass(frozen=True, slots=True)
class Review:
    findings: list[Finding]
    # What the base had already, in the deployments that the change submits.
    inherited: list[Finding]
    notes: list[Note]
    # Those of the submitted jobs, then the changed files.
    deployments: list[LintTarget]
    waiver: str = ""


class Linter:
    """Runs the rules over a change or a whole project.

    `policy` is the revision whose settings, MODELS.md and golden tables decide.

    A model that it does not know is checked against the files of `proposed`, if that is given.
    `also` names optional rules to run beside those of the settings.
    """

    def __init__(
        self,
        policy: Project,
        today: date,
        proposed: Project | None = None,
        also: Collection[str] = (),
    ) -> None:
        self.policy, self.today = policy, today
        self.rules = lint_settings(policy.settings)
        self.references = References(policy, self.rules, proposed)
        chosen = {*self.rules.standard_rules, *self.rules.optional_rules, *also}
        self._off = {*STANDARD_RULES, *OPTIONAL_RULES} - chosen
        self._deployment_rules = [name for name in _DEPLOYMENT_RULES if name not in self._off]
        self._upstream: dict[Fleet, Upstream] = {}

    def everything(self, project: Project) -> Review:
        """Lint a whole project, as if every config, recipe and script were new."""
        fleet = Fleet(project)
        reader = Reader(fleet, self.rules)
        jobs = jobs_of(fleet, fleet.keys)
        deployments = reader.of_jobs(jobs)
        files = project.revision.files(project.folder)
        deployments += [deployment for path in files for deployment in reader.of_file(path)]
        remarks = [*self._remarks(fleet, deployments), *self._deprecations(jobs, deployments)]
        remarks += [*fleet.file_faults, *reader.faults]
        remarks += [fault for key in fleet.keys for fault in fleet.config(key).faults]
        remarks += self.references.faults(project, files)
        review = Review(findings_in(remarks), [], notes_in(remarks), deployments)
        return self._finished(review, set())

    def change(
        self,
        comparison: Comparison,
        swept: Sequence[MatrixJob] = (),
        pr_number: int | None = None,
        append_only: bool = False,
    ) -> Review:
        """Lint what a change adds. `swept` are the jobs that its changelog entries ask for."""
        change, changed = comparison.change, comparison.change.changed_files()
        base, head = Reader(comparison.base, self.rules), Reader(comparison.head, self.rules)
        found = [] if comparison.file_faults() else diffs(comparison)
        jobs = [point.job for diff in found for point in diff.pairing.added]
        jobs += [*(point.job for diff in found for _, point in diff.pairing.changed), *swept]
        keys = dict.fromkeys(job.config_key for job in jobs)
        moved = origins(change, filter(head.kind, changed))

        whole = head.of_jobs(jobs_of(head.fleet, keys))
        files = [deployment for path in sorted(moved) for deployment in head.of_file(path)]
        # A recipe or script means more beside a config that runs it: its model, its pins.
        others = (key for key in head.fleet.keys if moved and key not in keys)
        users = dict.fromkeys(
            j.config_key for j in jobs_of(head.fleet, others) if head.runs(j, moved)
        )
        beside = Reader(comparison.head, self.rules).of_jobs(jobs_of(head.fleet, users))
        added = self._added(change, base, head, [*whole, *files, *beside], moved)

        of_jobs = head.of_jobs(jobs)
        in_jobs = list(self._remarks(head.fleet, of_jobs))
        # New runners or settings can change a config's rows without submitting it.
        own = [*(job for job in jobs if job.config_key in comparison.edited), *swept]
        remarks = [*in_jobs, *self._remarks(head.fleet, files), *self._deprecations(own, whole)]
        # Earlier runs grant no right to run what is retired or forbidden, or cannot be checked.
        added += [
            f for f in findings_in(remarks) if f.rule == "deprecated" or f.cause == UNREADABLE
        ]
        added += self._against_sweep(head, swept, append_only)
        added += comparison.file_faults() or comparison.edit_faults()
        added += self.references.faults(change.head, changed)
        added += self._stale_pins(comparison.head, changed)
        added += _reading_faults(change, base, head, moved)

        reported = set(added)
        inherited = [finding for finding in findings_in(in_jobs) if finding not in reported]
        new_configs = [d for d in of_jobs if d.name not in base.fleet.sources]
        taken_over = errors(findings_in(self._remarks(head.fleet, new_configs)))
        added += [_as_old(finding) for finding in taken_over if finding not in reported]
        waiver = find_waiver(change.head, self.rules, pr_number, changed)
        submitted = [*of_jobs, *files]
        review = Review(findings_in(added), inherited, notes_in(remarks), submitted, waiver)
        return self._finished(review, changed)

    def _added(
        self,
        change: Change,
        base: Reader,
        head: Reader,
        deployments: list[LintTarget],
        moved: dict[str, str],
    ) -> list[Finding]:
        """What each config or file has now, less what it or the files that it runs had before."""

        @cache
        def in_old_file(path: str) -> Counter[Identity]:
            origin = origin_of(change, path, moved)
            parts = base.of_file(origin, every_variant=True) if origin else []
            return tally(findings_in(self._remarks(base.fleet, parts)))

        added = []
        for name, own in _by_name(deployments).items():
            if not (findings := findings_in(self._remarks(head.fleet, own))):
                continue
            before = base.of_jobs(jobs_of(base.fleet, [name]))
            old = tally(findings_in(self._remarks(base.fleet, before)))
            # The first source is the recipe or launch script; a setup script is read through it.
            for path in {deployment.sources[0] for deployment in own if deployment.sources}:
                old |= in_old_file(path)
            added += added_findings(change, old, findings, moved)
        return added

    def _against_sweep(
        self, head: Reader, swept: Sequence[MatrixJob], append_only: bool
    ) -> list[Finding]:
        deployments = head.of_jobs(swept)
        remarks = [r for name in _SWEEP_RULES for d in deployments for r in self._run(name, d)]
        if append_only and "stream-interval" in self._deployment_rules:
            # The old points stay on the curve beside the new ones.
            curves = on_same_curves(
                jobs_of(head.fleet, head.fleet.keys), swept, self.policy.settings
            )
            remarks += [r for d in head.of_jobs(curves) for r in self._run("stream-interval", d)]
        return errors(findings_in(remarks))

    def _remarks(self, fleet: Fleet, deployments: list[LintTarget]) -> Iterator[Remark]:
        for key in dict.fromkeys(deployment.name for deployment in deployments if deployment.job):
            if fleet not in self._upstream:
                self._upstream[fleet] = upstream_configs(fleet, self.rules)
            config, models = fleet.config(key), self.references.readable_models
            yield from self._exempted(key, upstream_image(config, self.rules))
            first = engine_first(config, self._upstream[fleet], self.rules, models)
            yield from self._exempted(key, first)
        for deployment in deployments:
            for name in _DEPLOYMENT_RULES:
                yield from self._run(name, deployment)
            yield from self._golden_al(deployment, self.references.libraries)

    def _run(self, name: str, deployment: LintTarget) -> Iterator[Remark]:
        if name in self._deployment_rules:
            yield from self._exempted(deployment.name, _DEPLOYMENT_RULES[name](deployment))

    def _golden_al(self, deployment: LintTarget, libraries: list[Library]) -> Iterator[Remark]:
        try:
            fitting = (each for each in libraries[:-1] if has_table(deployment, each))
            library = next(fitting, libraries[-1])
            yield from self._exempted(deployment.name, golden_al(deployment, library))
        except InputError as error:
            yield from unreadable("golden-al", error)

    def _stale_pins(self, fleet: Fleet, changed: set[str]) -> Iterator[Finding]:
        """The pins that an edited table leaves behind. They can only move after it is merged."""
        library, reader = self.references.library_of(fleet.project), Reader(fleet, self.rules)
        if changed.isdisjoint(library.files):
            return
        for deployment in reader.of_jobs(jobs_of(fleet, fleet.keys)):
            known = findings_in(self._golden_al(deployment, self.references.libraries[:1]))
            for finding in errors(findings_in(self._golden_al(deployment, [library]))):
                if finding not in known and finding.cause != UNREADABLE:
                    stale = finding.at_most_warning("That holds once the new table is merged.")
                    yield replace(stale, cause=_STALE_PIN)

    def _deprecations(
        self, jobs: list[MatrixJob], deployments: list[LintTarget]
    ) -> Iterator[Remark]:
        if not jobs:
            return
        try:
            models = self.references.models
        except InputError as error:
            yield from unreadable("deprecated", error)
            return
        if not models:
            yield Note("deprecated", "no-reference", self.references.models_absence)
            return
        by_name = _by_name(deployments)
        for job in {job.item.written.path: job for job in jobs}.values():
            siblings = by_name.get(job.config_key, [])
            yield from self._exempted(job.config_key, deprecated(job, siblings, models, self.today))

    def _exempted(self, name: str, remarks: Iterable[Remark]) -> Iterator[Remark]:
        for remark in remarks:
            patterns = self.rules.exemptions.get(remark.rule, ())
            if isinstance(remark, Finding) and any(
                fnmatchcase(subject.removeprefix(f"{self.policy.folder}/"), pattern)
                for subject in (name, remark.file)
                for pattern in patterns
            ):
                message = f"{remark.message} The settings exempt it."
                yield replace(remark, level="notice", message=message, cause=_EXEMPT)
            else:
                yield remark

    def _finished(self, review: Review, changed: set[str]) -> Review:
        review = replace(
            review,
            findings=[finding for finding in review.findings if finding.rule not in self._off],
            inherited=[finding for finding in review.inherited if finding.rule not in self._off],
            notes=[note for note in review.notes if note.rule not in self._off],
        )
        levels = self.policy.settings.rule_levels
        # An earlier waiver covers a file that it names, until that file is edited.
        unedited = {f.file for f in review.findings if f.rule == "engine-patch"} - changed
        waivers = earlier_waivers(self.policy, self.rules, unedited)
        findings = [
            finding if finding.cause in _FIXED_LEVEL else with_levels([finding], levels)[0]
            for finding in review.findings
        ]
        findings = [waived(f, waivers.get(f.file, review.waiver)) for f in findings]
        findings += [
            Finding(note.rule, "notice", "", 0, f"This rule did not run. {note.text}")
            for note in review.notes
            if note.kind == "no-reference"
        ]
        return replace(review, findings=findings)


def jobs_of(fleet: Fleet, keys: Iterable[str]) -> list[MatrixJob]:
    configs = [fleet.config(key) for key in keys if key in fleet.sources]
    return list(expand(configs, Filters(SCENARIOS)))


def _by_name(deployments: Iterable[LintTarget]) -> dict[str, list[LintTarget]]:
    by_name: dict[str, list[LintTarget]] = {}
    for deployment in deployments:
        by_name.setdefault(deployment.name, []).append(deployment)
    return by_name


def _reading_faults(
    change: Change, base: Reader, head: Reader, moved: dict[str, str]
) -> list[Finding]:
    """Why files of the head cannot be read. What the base had too is only a warning."""
    faults = findings_in(head.faults)
    for path in {fault.file for fault in faults}:
        if origin := origin_of(change, path, moved):
            base.of_file(origin, every_variant=True)
    new = set(added_findings(change, tally(findings_in(base.faults)), faults, moved))
    return [f if f in new else f.at_most_warning("The base has this fault too.") for f in faults]


def _as_old(finding: Finding) -> Finding:
    message = f"{finding.message} The base has this already, so it is not this change's."
    return replace(finding, level="notice", message=message, cause=_IN_THE_BASE)
