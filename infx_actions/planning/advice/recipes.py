"""Whether configs and their recipes agree, which reviewers used to check by eye."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from infx_actions.core.document import Document
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.text import listing
from infx_actions.planning.configs.fleet import Fleet
from infx_actions.planning.configs.model import Config, MatrixJob, Reference
from infx_actions.planning.configs.nodes import recipe_nodes
from infx_actions.planning.expansion.expand import Filters, expand
from infx_actions.planning.recipes.binding import no_single_variant
from infx_actions.planning.recipes.facts import (
    Conflict,
    context_conflicts,
    deployment_conflicts,
    gpu_conflicts,
    identity_conflicts,
    offload_conflicts,
    unlisted_concurrencies,
    variants_for,
)
from infx_actions.planning.recipes.roles import read_role
from infx_actions.planning.recipes.tree import Variant, select_variants
from infx_actions.planning.workloads import SCENARIOS


def tree_findings(fleet: Fleet, configs: Iterable[Config]) -> list[Finding]:
    """One warning if these configs name recipes and the repository has none."""
    naming = next((item for config in configs for item in config.items if item.recipes), None)
    if not naming or fleet.recipes.present:
        return []
    folder = fleet.recipes.path(fleet.recipes.folder(naming.template.is_multinode))
    effect = " and node counts are estimates" if fleet.has_recipes else ""
    message = f"There is no `{folder}`, so recipes go unchecked{effect}. Check out the whole tree."
    return [naming.written.finding("no-recipe-tree", naming.recipes[0].field, message, "warning")]


def recipe_findings(fleet: Fleet, config: Config) -> list[Finding]:
    """All that can be said of one config's recipes."""
    findings = _checked(fleet, config, (*_AGREEMENT, _other_labels))
    for path, document in _bundles(fleet, config).items():
        findings += _unused_variants(fleet, config, path, document)
    return findings


def agreement_findings(fleet: Fleet, config: Config) -> list[Finding]:
    """The part that a sign-off requires: each recipe resolves, and runs what the config states.

    That is workers, parallelism, lengths, nodes and concurrencies, with room for ISL + OSL.
    """
    missing = [fault for fault in config.faults if fault.rule == "recipe-missing"]
    return missing + _checked(fleet, config, _AGREEMENT)


class _Run(NamedTuple):
    """One row, and a variant that it runs."""

    job: MatrixJob
    reference: Reference
    variant: Variant

    def finding(self, rule: str, what: str, complaint: str) -> Finding:
        name = self.variant.document.file
        if self.reference.selector:
            name += f":{self.reference.selector}"
        message, cause = f"`{name}` {complaint}", f"{self.reference.full_name} {what}"
        return self.job.item.written.finding(rule, self.reference.field, message, "warning", cause)

    def mismatch(self, conflict: Conflict) -> Finding:
        what, stated, wanted = conflict
        complaint = (
            f"has {what} `{stated}`, but the config has `{wanted}`. "
            "Results are labelled by the config, so make the two agree."
        )
        return self.finding("recipe-mismatch", f"{what} {stated} {wanted}", complaint)


def _deployment(run: _Run) -> Iterator[Finding]:
    for conflict in deployment_conflicts(run.variant.data, run.job):
        yield run.mismatch(conflict)


def _nodes(run: _Run) -> Iterator[Finding]:
    stated = run.job.item.written.item.get("num-nodes")
    if not stated or run.reference.for_evals:
        return
    try:
        counted = recipe_nodes(run.variant)
    except InputError:
        # With `num-nodes`, a recipe need not give its own.
        counted = read_role(run.variant.data, "agg").nodes or stated
    if stated not in (counted, read_role(run.variant.data, "agg").nodes):
        yield run.mismatch(Conflict("nodes", counted, stated))


def _concurrencies(run: _Run) -> Iterator[Finding]:
    lacking = unlisted_concurrencies(run.variant.data, run.job)
    if lacking and not run.reference.for_evals:
        complaint = f"lists no concurrency {listing(lacking)}. Add it, or drop the point."
        yield run.finding("recipe-variant", f"concurrency {lacking}", complaint)


def _context(run: _Run) -> Iterator[Finding]:
    for what, stated, needed in context_conflicts(run.variant.data, run.job):
        complaint = f"has {what} `{stated}`, but the config's requests need {needed}. Raise it."
        yield run.finding("recipe-context", what, complaint)


def _other_labels(run: _Run) -> Iterator[Finding]:
    for compare in (identity_conflicts, gpu_conflicts, offload_conflicts):
        for conflict in compare(run.variant.data, run.job):
            yield run.mismatch(conflict)


_Check = Callable[[_Run], Iterator[Finding]]
_AGREEMENT: tuple[_Check, ...] = (_deployment, _nodes, _concurrencies, _context)


def _checked(fleet: Fleet, config: Config, checks: Sequence[_Check]) -> list[Finding]:
    if not (any(item.recipes for item in config.items) and fleet.recipes.present):
        return []
    findings: list[Finding] = []
    for job in expand([config], Filters(SCENARIOS)):
        for reference in job.item.recipes:
            try:
                variants = fleet.recipes.variants(job.item.written, reference)
            except InputError as error:
                findings += [
                    replace(fault, subject=config.key, cause=f"{reference.path} {fault.cause}")
                    for fault in error.findings
                ]
                continue
            fitting = variants_for(variants, job)
            if variants and len(fitting) != 1:
                message, cause = no_single_variant(job, reference, variants[0].document, fitting)
                written, field = job.item.written, reference.field
                findings.append(written.finding("recipe-variant", field, message, "warning", cause))
            for variant in fitting:
                for check in checks:
                    findings += check(_Run(job, reference, variant))
    # Each row of an item repeats its faults.
    return list(dict.fromkeys(findings))


def _bundles(fleet: Fleet, config: Config) -> dict[str, Document]:
    """The recipes with variants that a config names, by path."""
    bundles = {}
    for item in config.items:
        for reference in item.recipes:
            with suppress(InputError):  # `_checked` reports it.
                variants = fleet.recipes.variants(item.written, reference)
                if variants and variants[0].name:
                    bundles[reference.path] = variants[0].document
    return bundles


def _unused_variants(
    fleet: Fleet, config: Config, path: str, document: Document
) -> Iterator[Finding]:
    """Configs may share a bundle, so every config that names it counts."""
    name = posixpath.basename(path)
    used = set()
    for key, (source, *_) in fleet.sources.items():
        if name not in str(source.data[key]):
            continue
        if fleet.config(key).faults:
            return
        for job in expand([fleet.config(key)], Filters(SCENARIOS)):
            for reference in job.item.recipes:
                if reference.path == path:
                    selected = select_variants(document, reference.selector)
                    used |= {variant.name for variant in variants_for(selected, job)}
    for variant in select_variants(document, ""):
        if variant.name not in {*used, "base"}:
            message = f"No point runs `{variant.name}`. Remove it, or add its point to a config."
            yield document.finding(
                "recipe-variant",
                [variant.block],
                message,
                "warning",
                subject=config.key,
                cause=f"{path}:{variant.name} unused",
            )
