"""The `matrix` section of the settings."""

from typing import NamedTuple

from infx_actions.core.settings import Settings


class MatrixSettings(NamedTuple):
    format: str
    sweep_touched: bool
    extra_fields: list[str]
    extra_values: dict[str, list[str]]
    bound_recipe_keys: list[str]
    dram_cap_mib: int
    multi_node_dram: bool
    cluster_scenarios: list[str]
    model_len_margin: int
    agentic_duration: int
    eval_policy: str
    eval_lengths: list[list[int]]
    eval_min_conc: int
    eval_framework: str
    split_evals_by_environment: bool
    vendor_suites: dict[str, dict[str, str]]
    external_recipes: list[str]
    launcher_scripts: list[str]


def sweeps_touched(settings: Settings) -> bool:
    """Whether a change selects configs by itself, so that the changelog is optional."""
    return settings.section("matrix", MatrixSettings).sweep_touched
