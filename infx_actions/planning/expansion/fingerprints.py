"""The hash that says two rows run the same thing."""

from typing import Any

from infx_actions.core.errors import InputError
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.job import Job
from infx_actions.planning.recipes.facts import variants_for
from infx_actions.planning.recipes.tree import RecipeTree, merged
from infx_actions.planning.rows import FINGERPRINT, POINT_FIELDS, digest, without

# Names, concurrencies and ports tell runs apart, not deployments.
_INCIDENTAL = (
    ("name",),
    ("benchmark", "concurrencies"),
    ("benchmark", "env", "CONC"),
    ("benchmark", "env", "CONC_LIST"),
    ("telemetry", "dcgm_exporter", "port"),
)


def with_fingerprint(job: MatrixJob, tree: RecipeTree) -> MatrixJob:
    """The job with its fingerprint.

    Classic rows hash alone, exactly as InferenceX does; the dashboard joins on that.
    """
    identity = without(job.row, POINT_FIELDS)
    recipes = resolved_recipes(job, tree) if job.item.written.format.has_recipes else []
    hashed = {"row": identity, "recipe": recipes} if recipes else identity
    return job.with_fields({FINGERPRINT: digest(hashed)})


def resolved_recipes(
    job: MatrixJob, tree: RecipeTree, for_evals: bool = False
) -> list[dict[str, Any]]:
    """The recipe that a row runs; all that it might run, if none can be singled out."""
    references = [r for r in job.item.recipes if r.for_evals == for_evals]
    if not (references and tree.present):
        return []
    try:
        variants = tree.variants(job.item.written, references[0])
    except InputError:
        # Only a classic config gets here, and the recipe checks report it.
        return []
    shared = _shared_block(job, tree) if job.item.written.format.has_recipes else {}
    recipes = [merged(shared, variant.data) for variant in variants_for(variants, job) or variants]
    for path in _INCIDENTAL:
        recipes = [_dropped(recipe, path) for recipe in recipes]
    return recipes


def _shared_block(job: Job, tree: RecipeTree) -> dict[str, Any]:
    block: dict[str, Any] = {}
    for document in tree.shared_blocks(job, *(["telemetry-dcgm"] if job.measures_power else [])):
        block = merged(block, document.data)
    return block


def _dropped(value: Any, path: tuple[str, ...]) -> Any:
    if not isinstance(value, dict) or path[0] not in value:
        return value
    rest = _dropped(value[path[0]], path[1:]) if path[1:] else {}
    return value | {path[0]: rest} if rest != {} else without(value, path[:1])
