"""The recipe files that a row names."""

from infx_actions.core.project import Project
from infx_actions.jobs.running.variables import additional_settings
from infx_actions.planning.job import Job
from infx_actions.planning.recipes.tree import RecipeTree
from infx_actions.planning.settings import MatrixSettings


def recipe_names(job: Job) -> tuple[str, ...]:
    """The paths as the launcher gets them, without their selectors."""
    names = [job.recipe]
    settings = ["CONFIG_FILE"]
    if job.evaluates:
        names.append(job.eval_recipe)
        settings.append("EVAL_CONFIG_FILE")
    for text in additional_settings(job):
        setting, _, value = text.partition("=")
        if setting in settings:
            names.append(value)
    return tuple(dict.fromkeys(name.partition(":")[0] for name in names if name))


class RecipePlaces:
    def __init__(self, project: Project) -> None:
        self._project = project
        settings = project.settings.section("matrix", MatrixSettings)
        self._tree = RecipeTree(project, project.folder, settings)
        self._folders = tuple(project.path(self._tree.folder(many)) + "/" for many in (True, False))

    def of(self, name: str) -> list[str]:
        """Every path that a name may stand for, by any launcher's copies. Most do not exist."""
        folder = self._tree.folder(True)
        below = name.removeprefix(f"{folder}/").removeprefix("recipes/")
        sources = [source for copy in self._tree.copies if (source := copy.source_of(below))]
        paths = [name, *(f"{folder}/{path}" for path in (below, *sources))]
        return [self._project.path(path) for path in paths]

    def is_recipe(self, path: str) -> bool:
        return path.startswith(self._folders) and path.endswith((".yaml", ".yml"))
