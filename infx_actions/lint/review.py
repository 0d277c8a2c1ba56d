"""Running every rule: over what a change adds, or over a whole project."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from fnmatch import fnmatchcase

from infx_actions.core.errors import InputError
from infx_actions.core.files import decode
from infx_actions.core.findings import Finding, with_levels
from infx_actions.core.project import Project
from infx_actions.golden.library import Library
from infx_actions.lint.acceptance import golden_al
from infx_actions.lint.chat_template import chat_template
from infx_actions.lint.deployments import Deployment, Reader
from infx_actions.lint.deprecation import deprecated
from infx_actions.lint.engines import engine_first, upstream_configs, upstream_image
from infx_actions.lint.models_file import parse_models
from infx_actions.lint.novelty import added_findings, origins
from infx_actions.lint.outcome import Note, Remark, findings_in, notes_in
from infx_actions.lint.patches import engine_patch, find_waiver, waived
from infx_actions.lint.settings import first_file, lint_settings
from infx_actions.lint.switches import architecture_override, draft_precision
from infx_actions.matrix.comparison import Comparison
from infx_actions.matrix.diff import diffs
from infx_actions.matrix.expand import Filters, expand
from infx_actions.matrix.fleet import Fleet
from infx_actions.matrix.model import Job
from infx_actions.matrix.rows import SCENARIOS

_EXEMPT = "The settings exempt it."
_OLD_FAULT = "The base has this fault too; no rule could read the file."
_UNREADABLE = "This reference file cannot be used."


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
    """`policy` is the revision whose settings, MODELS.md and curves decide."""

    def __init__(self, policy: Project, today: date) -> None:
        self.policy, self.today = policy, today
        self.rules = lint_settings(policy.settings)
        self.library = Library(policy)

    def everything(self, project: Project) -> Review:
        """As if every config, recipe and script were new."""
        fleet = Fleet(project)
        reader = Reader(fleet, self.rules)
        jobs = jobs_of(fleet, fleet.keys)
        deployments = reader.of_jobs(jobs)
        deployments += [
            d for f in project.revision.files(project.folder) for d in reader.of_file(f)
        ]
        remarks = [*self._remarks(fleet, deployments), *self._deprecations(jobs, deployments)]
        remarks += [*fleet.file_faults, *reader.faults]
        remarks += [fault for key in fleet.keys for fault in fleet.config(key).faults]
        remarks += self._curve_faults(self.library.files, self.library)
        return self._finished(Review(findings_in(remarks), [], notes_in(remarks), deployments))

    def change(
        self, comparison: Comparison, swept: Sequence[Job] = (), pr_number: int | None = None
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
        before, _ = self._side(base, keys, filter(None, moved.values()))
        after, whole = self._side(head, keys, moved)
        added = [
            finding
            for owner, findings in after.items()
            for finding in added_findings(
                change, before.get(moved.get(owner, owner), []), findings, moved
            )
        ]
        submitted = [*head.of_jobs(jobs), *(d for d in whole if not d.job)]
        remarks = [*self._remarks(comparison.head, submitted), *self._deprecations(jobs, whole)]
        in_jobs = findings_in(self._remarks(comparison.head, [d for d in submitted if d.job]))
        added += [f for f in findings_in(remarks) if _is_never_inherited(f, in_jobs)]
        added += [*faults, *self._reference_faults(change.head, changed)]
        old = {fault.message for fault in base.faults}
        added += [f.at_most_warning(_OLD_FAULT) if f.message in old else f for f in head.faults]
        inherited = [finding for finding in in_jobs if finding not in added]
        waiver = find_waiver(change.head, self.rules, pr_number, changed)
        return self._finished(
            Review(findings_in(added), inherited, notes_in(remarks), submitted, waiver)
        )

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
        for config in map(fleet.config, keys):
            yield from self._exempted(config.key, upstream_image(config, self.rules))
            yield from self._exempted(config.key, engine_first(config, upstream, self.rules))
        for deployment in deployments:
            for rule in (architecture_override, chat_template, engine_patch, draft_precision):
                yield from self._exempted(deployment.name, rule(deployment))
            try:
                yield from self._exempted(deployment.name, golden_al(deployment, self.library))
            except InputError as error:
                yield from _unreadable("golden-al", error)

    def _deprecations(self, jobs: list[Job], deployments: list[Deployment]) -> Iterator[Remark]:
        if not jobs:
            return
        found = first_file(self.policy, self.rules.models_files)
        if not found:
            paths = " or ".join(f"`{self.policy.path(path)}`" for path in self.rules.models_files)
            text = f"There is no {paths}. Add it, or set `lint.models-files`."
            yield Note("deprecated", "no-reference", text)
            return
        try:
            models = parse_models(decode(found[1], found[0]), found[0])
        except InputError as error:
            yield from _unreadable("deprecated", error)
            return
        for job in {job.item.written.path: job for job in jobs}.values():
            siblings = [deployment for deployment in deployments if deployment.name == job.key]
            yield from self._exempted(job.key, deprecated(job, siblings, models, self.today))

    def _reference_faults(self, head: Project, changed: set[str]) -> Iterator[Finding]:
        """A change that breaks a reference file hears of it, not the next one that needs it."""
        library = Library(head)
        folders = tuple(f"{folder}/" for folder in library.folders)
        if any(path.startswith(folders) for path in changed):
            yield from self._curve_faults([f for f in library.files if f in changed], library)
        found = first_file(head, self.rules.models_files)
        try:
            if found and found[0] in changed:
                parse_models(decode(found[1], found[0]), found[0])
        except InputError as error:
            yield from _unreadable("deprecated", error)

    def _curve_faults(self, paths: list[str], library: Library) -> Iterator[Finding]:
        for path in paths or library.files[:1]:
            try:
                if path in library.identities:
                    library.curve(path)
            except InputError as error:
                yield from _unreadable("golden-al", error)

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

    def _finished(self, review: Review) -> Review:
        levels = self.policy.settings.rule_levels
        findings = [
            f if f.message.endswith(_EXEMPT) else waived(with_levels([f], levels)[0], review.waiver)
            for f in review.findings
        ]
        findings += [
            Finding(note.rule, "notice", "", 0, f"This rule did not run. {note.text}")
            for note in review.notes
            if note.kind == "no-reference"
        ]
        return replace(review, findings=findings)


def jobs_of(fleet: Fleet, keys: Iterable[str]) -> list[Job]:
    configs = [fleet.config(key) for key in keys if key in fleet.sources]
    return list(expand(configs, Filters(SCENARIOS)))


def _is_never_inherited(finding: Finding, in_jobs: list[Finding]) -> bool:
    """Earlier runs grant no right to run what is retired or forbidden, or cannot be checked."""
    forbidden = finding.rule == "draft-precision" and finding.level == "error"
    return (
        finding.rule == "deprecated"
        or finding.message.startswith(_UNREADABLE)
        or (forbidden and finding in in_jobs)
    )


def _unreadable(rule: str, error: InputError) -> Iterator[Finding]:
    for fault in error.findings:
        yield replace(fault, rule=rule, level="error", message=f"{_UNREADABLE} {fault.message}")
