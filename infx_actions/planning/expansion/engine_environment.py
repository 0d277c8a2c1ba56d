"""The variables that a recipe gives its engine. They can change answers, so they split evals."""

from infx_actions.core.document import dig
from infx_actions.planning.configs.model import MatrixJob
from infx_actions.planning.expansion.fingerprints import resolved_recipes
from infx_actions.planning.recipes.tree import RecipeTree
from infx_actions.planning.rows import digest


def engine_environment(job: MatrixJob, tree: RecipeTree) -> str:
    """Equal for rows whose engines get the same variables. The client's and frontend's don't count.

    It is empty if there are none, or if no single recipe is the row's.
    """
    recipes = resolved_recipes(job, tree)
    if len(recipes) != 1:
        return ""
    roles = dig(recipes[0], "roles")
    places = {name: dig(roles, name, "env") for name in roles} if isinstance(roles, dict) else {}
    places[""] = dig(recipes[0], "environment")
    filled = {name: variables for name, variables in places.items() if variables}
    return digest(filled) if filled else ""
