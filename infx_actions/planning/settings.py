"""The `matrix` section of the settings."""

from typing import NamedTuple


class MatrixSettings(NamedTuple):
    format: str
    extra_fields: list[str]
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
