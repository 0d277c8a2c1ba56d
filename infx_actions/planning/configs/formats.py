"""The config formats. All that tells one from another is in the table here."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from infx_actions.core.document import Document
from infx_actions.planning.workloads import AGENTIC, FIXED, SCENARIOS

ROLES = ("prefill", "decode", "worker")


class PlanDefault(NamedTuple):
    """A field that InferenceX's workflow expects to find written out, and the rows that get it."""

    field: str
    value: object
    single_node: tuple[str, ...] = ()
    multi_node: tuple[str, ...] = ()


class Format(NamedTuple):
    name: str
    # Rows depend on recipes: multi-node rows carry `node-count`, and fingerprints cover the recipe.
    has_recipes: bool
    # Every item names a recipe below the config's `srt-recipe-dir`.
    has_recipe_dir: bool
    # Keys that came with a later format.
    later_keys: frozenset[str]
    # Names that `additional-settings` may no longer hold.
    replaced_settings: tuple[str, ...]
    concurrencies_may_repeat: bool
    # What an item that is not disaggregated needs. Empty if it may be written as a pair of workers.
    aggregated_keys: tuple[str, ...]
    # Every worker states `gpus-per-worker`.
    states_gpus: bool
    # The fields that carry a DRAM budget, and whose it is. Empty if the launcher sizes DRAM.
    dram_fields: Mapping[str, str]
    plan_defaults: tuple[PlanDefault, ...]
    worker_defaults: Mapping[str, object]
    # The options that a plan writes out as false in each changelog entry.
    entry_options: tuple[str, ...]
    # A key of `EVAL_RULES`, unless the settings choose one.
    eval_rules: str


_STAGE_B_KEYS = frozenset(
    {"eval-srt-recipe", "power", "cpu-power", "dwdp-size", "gpus-per-worker", "gpus"}
)

CLASSIC = Format(
    name="the classic format",
    has_recipes=False,
    has_recipe_dir=False,
    later_keys=_STAGE_B_KEYS | {"srt-recipe", "worker", "num-nodes", "require-power"},
    replaced_settings=(),
    concurrencies_may_repeat=True,
    aggregated_keys=(),
    states_gpus=False,
    dram_fields={"total-cpu-dram-gb": "prefill"},
    plan_defaults=(
        PlanDefault("eval-only", False, single_node=(FIXED,), multi_node=(FIXED,)),
        PlanDefault("eval-all-concs", False, multi_node=(FIXED,)),
    ),
    worker_defaults={"additional-settings": []},
    entry_options=("evals-only", "all-evals", "append-only"),
    eval_rules="classic",
)
STAGE_A = CLASSIC._replace(
    name="recipe stage A",
    has_recipes=True,
    later_keys=_STAGE_B_KEYS,
    plan_defaults=(
        *CLASSIC.plan_defaults,
        PlanDefault("require-power", False, single_node=(AGENTIC,), multi_node=SCENARIOS),
    ),
    entry_options=(*CLASSIC.entry_options, "no-evals"),
    eval_rules="recipe",
)
STAGE_B = STAGE_A._replace(
    name="recipe stage B",
    has_recipe_dir=True,
    later_keys=frozenset(),
    replaced_settings=("CONFIG_FILE", "EVAL_CONFIG_FILE"),
    concurrencies_may_repeat=False,
    aggregated_keys=("worker", "num-nodes"),
    dram_fields={"total-cpu-dram-gb": "prefill", "decode-cpu-dram-gb": "decode"},
    plan_defaults=(
        *STAGE_A.plan_defaults,
        PlanDefault("cpu-power", False, single_node=(FIXED,), multi_node=SCENARIOS),
        PlanDefault("power", False, multi_node=SCENARIOS),
    ),
    worker_defaults={"additional-settings": [], "dwdp-size": 1},
)
STAGE_C = STAGE_B._replace(
    name="recipe stage C",
    aggregated_keys=("worker",),
    states_gpus=True,
    dram_fields={},
)


class EvalRules(NamedTuple):
    """How evals are chosen. The second set came with the recipe formats."""

    agentic_by_default: bool
    # What tells single-node agentic groups apart, besides model, runner, framework and precision.
    agentic_group_fields: tuple[str, ...]
    # A model left with no multi-node eval gets one, however low its concurrency.
    has_fallback: bool
    # Rows name their suite, and some models run a vendor's too.
    has_suites: bool
    scores_each_topology_once: bool


EVAL_RULES = {
    "classic": EvalRules(
        agentic_by_default=False,
        agentic_group_fields=(),
        has_fallback=False,
        has_suites=False,
        scores_each_topology_once=False,
    ),
    "recipe": EvalRules(
        agentic_by_default=True,
        agentic_group_fields=("spec-decoding", "dp-attn", "image"),
        has_fallback=True,
        has_suites=True,
        scores_each_topology_once=True,
    ),
}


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


def format_of(config: Any, oldest: Format) -> Format:
    """The format of one config, so that a file can move to the next stage a config at a time."""
    if oldest is CLASSIC:
        return CLASSIC
    for item in written_items(config):
        parts = [item, *(item[role] for role in ROLES if isinstance(item.get(role), dict))]
        if any("gpus-per-worker" in part for part in parts):
            return STAGE_C
    return STAGE_B if isinstance(config, dict) and "srt-recipe-dir" in config else STAGE_A
