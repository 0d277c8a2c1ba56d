"""Running every rule: over what a change adds, or over a whole project."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from fnmatch import fnmatchcase

from infx_actions.core.change import Change
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding, errors, with_levels
from infx_actions.core.project import Project
from infx_actions.golden.library import Library
from infx_actions.lint.novelty import added_findings, origins
from infx_actions.lint.outcome import Note, Remark, findings_in, notes_in
from infx_actions.lint.reading.deployments import Deployment, Reader
from infx_actions.lint.reading.references import UNREADABLE, References, unreadable
from infx_actions.lint.rules.acceptance import golden_al, has_curve
from infx_actions.lint.rules.chat_template import chat_template
from infx_actions.lint.rules.deprecation import deprecated
from infx_actions.lint.rules.engines import engine_first, upstream_configs, upstream_image
from infx_actions.lint.rules.patches import earlier_waivers, engine_patch, find_waiver, waived
from infx_actions.lint.rules.switches import architecture_override, draft_precision
from infx_actions.lint.settings import lint_settings
from infx_actions.matrix.changes.comparison import Comparison
from infx_actions.matrix.changes.diff import diffs
from infx_actions.matrix.configs.fleet import Fleet
from infx_actions.matrix.configs.model import MatrixJob
from infx_actions.matrix.expansion.expand import Filters, expand
from infx_actions.matrix.rows import SCENARIOS

_EXEMPT = "The settings exempt it."
_OLD_FAULT = "The base has this fault too; no rule could read the file."
_STALE = "That holds once the new curve is merged."


@dataclass(frozen=True, slots=True)
class Review:
    findings: list[Finding]
    # What the base had already, in the deployments that the change submits.
    inherited: list[Finding]
    notes: list[Note]
    # Those of the submitted jobs, then the changed files.
    deployments: list[Deployment]
    waiver: str = ""


class Linter:
    """`policy` is the revision whose settings, MODELS.md and curves decide.

    A model that it does not know is checked against the files of `proposed`, if that is given.
    """

    def __init__(self, policy: Project, today: date, proposed: Project | None = None) -> None:
        self.policy, self.today = policy, today
        self.rules = lint_settings(policy.settings)
        self.references = References(policy, self.rules, proposed)

    def everything(self, project: Project) -> Review:
        """As if every config, recipe and script were new."""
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
        self, comparison: Comparison, swept: Sequence[MatrixJob] = (), pr_number: int | None = None
    ) -> Review:
        """`swept` are the jobs that the change's changelog entries ask for."""
        change, head = comparison.change, Reader(comparison.head, self.rules)
        changed = change.changed_files()
        faults = comparison.file_faults() or comparison.edit_faults()
        found = [] if comparison.file_faults() else diffs(comparison)
        jobs = [point.job for diff in found for point in diff.pairing.added]
        jobs += [*(point.job for diff in found for _, point in diff.pairing.changed), *swept]
        keys = list(dict.fromkeys(job.key for job in jobs))
        moved = origins(change, filter(head.kind, changed))

        base = Reader(comparison.base, self.rules)
        added, whole = self._added(change, base, head, keys, moved, moved)
        # A recipe or script means more beside a config that runs it: its model, its pins.
        running = (
            j for j in jobs_of(head.fleet, head.fleet.keys if moved else ()) if head.runs(j, moved)
        )
        users = list(dict.fromkeys(job.key for job in running if job.key not in keys))
        added += self._added(change, base, Reader(comparison.head, self.rules), users, (), moved)[0]

        submitted = [*head.of_jobs(jobs), *(d for d in whole if not d.job)]
        # New runners or settings can change a config's rows without submitting it.
        own = [*(job for job in jobs if job.key in comparison.edited), *swept]
        remarks = [*self._remarks(comparison.head, submitted), *self._deprecations(own, whole)]
        in_jobs = findings_in(self._remarks(comparison.head, [d for d in submitted if d.job]))
        in_sweep = findings_in(r for d in head.of_jobs(swept) for r in self._draft_precision(d))
        added += [f for f in findings_in(remarks) if _is_never_inherited(f, in_sweep)]
        added += [*faults, *self.references.faults(change.head, changed)]
        added += self._stale_pins(comparison.head, changed)
        old = {fault.message for fault in base.faults}
        added += [f.at_most_warning(_OLD_FAULT) if f.message in old else f for f in head.faults]
        inherited = [finding for finding in in_jobs if finding not in added]
        waiver = find_waiver(change.head, self.rules, pr_number, changed)
        review = Review(findings_in(added), inherited, notes_in(remarks), submitted, waiver)
        return self._finished(review, changed)

    def _added(
        self,
        change: Change,
        base: Reader,
        head: Reader,
        keys: list[str],
        files: Collection[str],
        moved: dict[str, str],
    ) -> tuple[list[Finding], list[Deployment]]:
        """The findings that these configs and files gain, and the head's deployments of them."""
        comparable = (
            moved[path]
            for path in files
            # An edited patch is a new one, though its finding reads the same.
            if head.kind(path) != "patch"
            or change.base.revision.read(moved[path]) == change.head.revision.read(path)
        )
        before, _ = self._side(base, keys, filter(None, comparable))
        after, deployments = self._side(head, keys, files)
        added = [
            finding
            for owner, findings in after.items()
            for finding in added_findings(
                change, before.get(moved.get(owner, owner), []), findings, moved
            )
        ]
        return added, deployments

    def _side(
        self, reader: Reader, keys: list[str], paths: Iterable[str]
    ) -> tuple[dict[str, list[Finding]], list[Deployment]]:
        """One revision's findings by config or file, and the deployments behind them."""
        deployments = reader.of_jobs(jobs_of(reader.fleet, keys))
        deployments += [d for path in sorted(paths) for d in reader.of_file(path)]
        by_owner: dict[str, list[Deployment]] = {}
        for deployment in deployments:
            by_owner.setdefault(deployment.name, []).append(deployment)
        findings = {o: findings_in(self._remarks(reader.fleet, d)) for o, d in by_owner.items()}
        return findings, deployments

    def _remarks(self, fleet: Fleet, deployments: list[Deployment]) -> Iterator[Remark]:
        keys = dict.fromkeys(deployment.name for deployment in deployments if deployment.job)
        upstream = upstream_configs(fleet, self.rules) if keys else {}
        models = self.references.readable_models
        for config in map(fleet.config, keys):
            yield from self._exempted(config.key, upstream_image(config, self.rules))
            yield from self._exempted(
                config.key, engine_first(config, upstream, self.rules, models)
            )
        for deployment in deployments:
            for rule in (architecture_override, chat_template, engine_patch, draft_precision):
                yield from self._exempted(deployment.name, rule(deployment))
            yield from self._golden_al(deployment, self.references.libraries)

    def _draft_precision(self, deployment: Deployment) -> Iterator[Remark]:
        return self._exempted(deployment.name, draft_precision(deployment))

    def _golden_al(self, deployment: Deployment, libraries: list[Library]) -> Iterator[Remark]:
        try:
            fitting = (each for each in libraries[:-1] if has_curve(deployment, each))
            library = next(fitting, libraries[-1])
            yield from self._exempted(deployment.name, golden_al(deployment, library))
        except InputError as error:
            yield from unreadable("golden-al", error)

    def _stale_pins(self, fleet: Fleet, changed: set[str]) -> Iterator[Finding]:
        """The pins that an edited curve leaves behind. They can only move after it is merged."""
        library, reader = self.references.library_of(fleet.project), Reader(fleet, self.rules)
        if changed.isdisjoint(library.files):
            return
        for deployment in reader.of_jobs(jobs_of(fleet, fleet.keys)):
            known = findings_in(self._golden_al(deployment, self.references.libraries[:1]))
            for finding in errors(findings_in(self._golden_al(deployment, [library]))):
                if finding not in known and not finding.message.startswith(UNREADABLE):
                    yield finding.at_most_warning(_STALE)

    def _deprecations(
        self, jobs: list[MatrixJob], deployments: list[Deployment]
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
        for job in {job.item.written.path: job for job in jobs}.values():
            siblings = [deployment for deployment in deployments if deployment.name == job.key]
            yield from self._exempted(job.key, deprecated(job, siblings, models, self.today))

    def _exempted(self, name: str, remarks: Iterable[Remark]) -> Iterator[Remark]:
        for remark in remarks:
            patterns = self.rules.exemptions.get(remark.rule, ())
            if isinstance(remark, Finding) and any(
                fnmatchcase(subject.removeprefix(f"{self.policy.folder}/"), pattern)
                for subject in (name, remark.file)
                for pattern in patterns
            ):
                yield replace(remark, level="notice", message=f"{remark.message} {_EXEMPT}")
            else:
                yield remark

    def _finished(self, review: Review, changed: set[str]) -> Review:
        levels = self.policy.settings.rule_levels
        # An earlier waiver covers a file that it names, until that file is edited.
        unedited = {f.file for f in review.findings if f.rule == "engine-patch"} - changed
        waivers = earlier_waivers(self.policy, self.rules, unedited)
        findings = [
            finding
            if finding.message.endswith((_EXEMPT, _STALE))
            else waived(with_levels([finding], levels)[0], waivers.get(finding.file, review.waiver))
            for finding in review.findings
        ]
        findings += [
            Finding(note.rule, "notice", "", 0, f"This rule did not run. {note.text}")
            for note in review.notes
            if note.kind == "no-reference"
        ]
        return replace(review, findings=findings)


def jobs_of(fleet: Fleet, keys: Iterable[str]) -> list[MatrixJob]:
    configs = [fleet.config(key) for key in keys if key in fleet.sources]
    return list(expand(configs, Filters(SCENARIOS)))


def _is_never_inherited(finding: Finding, in_sweep: list[Finding]) -> bool:
    """Earlier runs grant no right to run what is retired or forbidden, or cannot be checked."""
    return (
        finding.rule == "deprecated"
        or finding.message.startswith(UNREADABLE)
        or (finding.level == "error" and finding in in_sweep)
    )
