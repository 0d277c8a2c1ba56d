"""Why a launcher that binds each point to one recipe variant would refuse a planned job."""

from collections.abc import Iterable, Iterator

from infx_actions.core.document import Document, dig
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.text import listing
from infx_actions.planning.configs.model import MatrixJob, Reference
from infx_actions.planning.recipes.facts import Conflict, variants_for
from infx_actions.planning.recipes.roles import read_role
from infx_actions.planning.recipes.tree import RecipeTree, Variant, merged

RULE = "recipe-binding"
# A size that a recipe leaves out is 1 in these. Other engines may take it from their GPUs.
_DEFAULT_TO_ONE = {"vllm": ("tp",), "sglang": ("tp", "ep"), "trt": ("tp", "ep")}


def binding_findings(jobs: Iterable[MatrixJob], tree: RecipeTree) -> list[Finding]:
    """An error for each point that would wait for a GPU and then fail to bind."""
    findings: list[Finding] = []
    for job in jobs if tree.present else ():
        for reference in _bound_references(job):
            try:
                variants = tree.variants(job.item.written, reference)
                findings += _refusals(job, reference, variants, tree) if variants else ()
            except InputError:
                continue  # The recipe checks report it.
    return list(dict.fromkeys(findings))


def no_single_variant(
    job: MatrixJob, reference: Reference, bundle: Document, fitting: list[Variant]
) -> tuple[str, str]:
    """The message and the cause for a point that fits no variant, or several."""
    values = job.concurrencies
    fault = (
        f"fits {listing((f'`{v.name}`' for v in fitting), 4)}. Name one with a selector."
        if fitting
        else "has no variant. Add one, or drop the point."
    )
    message = f"In `{bundle.file}`, {job.topology} at concurrency {listing(values)} {fault}"
    return message, f"{reference.full_name} {job.parallelism} {values}"


def _bound_references(job: MatrixJob) -> list[Reference]:
    """The recipe that the job runs. One that `CONFIG_FILE=` names is submitted as it stands."""
    named = [reference for reference in job.item.recipes if not reference.is_setting]
    for_evals = job.is_eval and any(reference.for_evals for reference in named)
    return [reference for reference in named if reference.for_evals == for_evals]


def _refusals(
    job: MatrixJob, reference: Reference, variants: list[Variant], tree: RecipeTree
) -> Iterator[Finding]:
    written, document = job.item.written, variants[0].document
    fitting = variants_for(variants, job)
    if len(fitting) != 1:
        message, cause = no_single_variant(job, reference, document, fitting)
        yield written.finding(RULE, reference.field, message, cause=cause)
    if not (written.format.has_recipe_dir and tree.settings.bound_recipe_keys):
        return
    yield from _bound_keys(document, tree.settings.bound_recipe_keys)
    for variant in fitting if len(fitting) == 1 and not job.is_multinode else ():
        for what, runs, wanted in _implied_sizes(job, variant, tree):
            message = (
                f"`{document.file}` runs with {what} `{runs}`, but the config has `{wanted}`. "
                "Give the engine that size in the recipe."
            )
            cause = f"{reference.full_name} {what} {runs} {wanted}"
            yield written.finding(RULE, reference.field, message, cause=cause)


def _bound_keys(document: Document, keys: Iterable[str]) -> Iterator[Finding]:
    """Every block counts, also one that no point runs."""
    blocks = [(name,) for name in document.data] if "base" in document.data else [()]
    for path in ((*block, *key.split(".")) for block in blocks for key in keys):
        parent = dig(document.data, *path[:-1])
        if isinstance(parent, dict) and path[-1] in parent:
            name = ".".join(path)
            message = f"The launcher writes `{name}` itself, and refuses it here. Remove it."
            yield document.finding(RULE, path, message, subject=document.file, cause=name)


def _implied_sizes(job: MatrixJob, variant: Variant, tree: RecipeTree) -> Iterator[Conflict]:
    """The sizes that differ without being written. One that is written is a `recipe-mismatch`."""
    recipe = variant.data
    for block in tree.shared_blocks(job):
        recipe = merged(block.data, recipe)
    role, worker = read_role(recipe, "agg"), job.workers[0]
    # A recipe with none of the engine's arguments may take them from elsewhere.
    is_stated = job.workload.makes_tokens and role.arguments
    for field in _DEFAULT_TO_ONE.get(job.framework, ()) if is_stated else ():
        stated, wanted = role.size(field), worker.sizes[field]
        # vLLM's replicas add to its ranks.
        runs = (stated or 1) * (role.replicas if job.framework == "vllm" else 1)
        if runs != wanted and stated in (None, wanted):
            yield Conflict(field, runs, wanted)
