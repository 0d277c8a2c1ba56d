"""The config formats. Each is a few switches on the one model, not a second copy of it."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from infx_actions.core.document import Document

ROLES = ("prefill", "decode", "worker")


class Format(NamedTuple):
    name: str
    # Multi-node rows carry `node-count`, and fingerprints cover the recipe.
    has_recipes: bool = True
    # Every item names a recipe below the config's `srt-recipe-dir`.
    has_recipe_dir: bool = True
    # Configs state `gpus-per-worker`; the launcher works out DRAM, and the recipe the nodes.
    states_gpus: bool = False


CLASSIC = Format("the classic format", has_recipes=False, has_recipe_dir=False)
STAGE_A = Format("recipe stage A", has_recipe_dir=False)
STAGE_B = Format("recipe stage B")
STAGE_C = Format("recipe stage C", states_gpus=True)


def written_items(config: Any) -> Iterator[dict[str, Any]]:
    """The search-space items of a config that may not follow its schema."""
    scenarios = config.get("scenarios") if isinstance(config, dict) else None
    for blocks in scenarios.values() if isinstance(scenarios, dict) else ():
        for block in blocks if isinstance(blocks, list) else ():
            items = block.get("search-space") if isinstance(block, dict) else None
            if isinstance(items, list):
                yield from (item for item in items if isinstance(item, dict))


def names_recipes(documents: Iterable[Document]) -> bool:
    return any(
        "srt-recipe" in item or {"worker", "num-nodes"} <= item.keys()
        for document in documents
        if "srt-recipe" in document.text or "num-nodes" in document.text
        for config in document.data.values()
        for item in written_items(config)
    )


def recipe_stage(config: Any) -> Format:
    """The stage of one config, so that a file can move to the next a config at a time."""
    for item in written_items(config):
        parts = [item, *(item[role] for role in ROLES if isinstance(item.get(role), dict))]
        if any("gpus-per-worker" in part for part in parts):
            return STAGE_C
    return STAGE_B if isinstance(config, dict) and "srt-recipe-dir" in config else STAGE_A
