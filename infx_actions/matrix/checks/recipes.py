"""Whether configs and their recipes agree, which reviewers used to check by eye."""

from collections.abc import Iterable, Iterator

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.text import listing
from infx_actions.matrix.configs.fleet import Fleet
from infx_actions.matrix.configs.model import Config, MatrixJob, Reference
from infx_actions.matrix.expansion.expand import Filters, expand
from infx_actions.matrix.recipes.facts import (
    deployment_conflicts,
    identity_conflicts,
    unlisted_concurrencies,
    variants_for,
)
from infx_actions.matrix.recipes.tree import Variant, select_variants
from infx_actions.matrix.rows import SCENARIOS, concurrencies, is_multinode, topology


def tree_findings(fleet: Fleet, configs: Iterable[Config]) -> list[Finding]:
    """One warning if these configs name recipes and the repository has none."""
    naming = next((item for config in configs for item in config.items if item.recipes), None)
    if not naming or fleet.recipes.present:
        return []
    folder = fleet.recipes.path(fleet.recipes.folder(is_multinode(naming.template)))
    effect = " and node counts are estimates" if fleet.has_recipes else ""
    message = f"There is no `{folder}`, so recipes go unchecked{effect}. Check out the whole tree."
    return [naming.written.finding("no-recipe-tree", naming.recipes[0].field, message, "warning")]


def recipe_findings(fleet: Fleet, config: Config) -> list[Finding]:
    if not (any(item.recipes for item in config.items) and fleet.recipes.present):
        return []
    findings: list[Finding] = []
    bundles: dict[str, Variant] = {}
    for job in expand([config], Filters(SCENARIOS)):
        for reference in job.item.recipes:
            try:
                variants = fleet.recipes.variants(job.item.written, reference)
            except InputError as error:
                findings += error.findings
                continue
            findings += _row_findings(job, reference, variants)
            if variants and variants[0].name:
                bundles[reference.path] = variants[0]
    for path, variant in bundles.items():
        findings += _unused_variants(fleet, path, variant)
    # Each row of an item repeats its faults.
    return list(dict.fromkeys(findings))


def _row_findings(
    job: MatrixJob, reference: Reference, variants: list[Variant]
) -> Iterator[Finding]:
    written, fitting = job.item.written, variants_for(variants, job.row)
    if variants and len(fitting) != 1:
        point = f"{topology(job.row)} at concurrency {listing(concurrencies(job.row))}"
        fault = (
            f"fits {listing((f'`{v.name}`' for v in fitting), 4)}. Name one with a selector."
            if fitting
            else "has no variant. Add one, or drop the point."
        )
        message = f"In `{variants[0].document.file}`, {point} {fault}"
        yield written.finding("recipe-variant", reference.field, message, "warning")
    for variant in fitting:
        name = variant.document.file + (
            f":{variant.name}" if len(variants) == 1 and variant.name else ""
        )
        if not reference.for_evals and (lacking := unlisted_concurrencies(variant.data, job.row)):
            message = (
                f"`{name}` lists no concurrency {listing(lacking)}. Add it, or drop the point."
            )
            yield written.finding("recipe-variant", reference.field, message, "warning")
        checks = (identity_conflicts, deployment_conflicts)
        for what, stated, wanted in (c for check in checks for c in check(variant.data, job.row)):
            message = (
                f"`{name}` has {what} `{stated}`, but the config has `{wanted}`. "
                "Results are labelled by the config, so make the two agree."
            )
            yield written.finding("recipe-mismatch", reference.field, message, "warning")


def _unused_variants(fleet: Fleet, path: str, any_variant: Variant) -> Iterator[Finding]:
    """Configs may share a bundle, so every config that names it counts."""
    document, name = any_variant.document, path.rpartition("/")[2]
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
                    used |= {variant.name for variant in variants_for(selected, job.row)}
    for variant in select_variants(document, ""):
        if variant.name not in {*used, "base"}:
            message = f"No point runs `{variant.name}`. Remove it, or add its point to a config."
            yield document.finding("recipe-variant", [variant.block], message, "warning")
