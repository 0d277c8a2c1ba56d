"""The table of workloads. Code asks for a trait, so a new kind is one entry here."""

from typing import NamedTuple

FIXED = "fixed-seq-len"
AGENTIC = "agentic-coding"
VIDEO = "video-generation"
LENGTH_NAMES = {(1024, 1024): "1k1k", (8192, 1024): "8k1k"}


class Workload(NamedTuple):
    """A kind of work that a server is given."""

    # Its key under a config's `scenarios`.
    scenario: str
    # For people. A workload with lengths is called by those where they are known.
    short_name: str
    # SCENARIO_SUBDIR: where InferenceX keeps its scripts.
    script_folder: str = ""
    # It is swept unless an entry or a flag names other scenarios.
    by_default: bool = False
    # Its requests have an `isl` and an `osl`, and its client's file is made into a row.
    has_lengths: bool = False
    # It runs for a `duration`, and may offload its KV cache.
    is_timed: bool = False
    # It makes tokens, so it has a layout, a throughput, a curve and evals.
    makes_tokens: bool = True
    # One job measures all concurrencies of an item: on one node, and on several.
    whole_item_on_one_node: bool = False
    whole_item_on_several_nodes: bool = False
    # The statistic of latency that its curves are drawn by.
    curve_statistic: str = "median"
    # Each speculative method has a curve of its own.
    method_splits_curves: bool = False
    # The shared block that its recipes inherit from. `{nodes}` is `single` or `multi`.
    recipe_block: str = ""
    # The setting under `dispatch` that lists the raw files which its jobs keep.
    raw_files_setting: str = ""


WORKLOADS = {
    workload.scenario: workload
    for workload in (
        Workload(
            FIXED,
            "fixed-length",
            script_folder="fixed_seq_len",
            by_default=True,
            has_lengths=True,
            whole_item_on_several_nodes=True,
            method_splits_curves=True,
            recipe_block="fixed-sequence-{nodes}",
        ),
        Workload(
            AGENTIC,
            "agentic",
            script_folder="agentic",
            by_default=True,
            is_timed=True,
            curve_statistic="p90",
            recipe_block="agentic",
            raw_files_setting="traces",
        ),
        Workload(
            VIDEO,
            "video",
            script_folder="video",
            makes_tokens=False,
            whole_item_on_one_node=True,
            whole_item_on_several_nodes=True,
            raw_files_setting="video-files",
        ),
    )
}
SCENARIOS = tuple(WORKLOADS)
DEFAULT_SCENARIOS = tuple(name for name in SCENARIOS if WORKLOADS[name].by_default)


def workload_of(scenario: str) -> Workload:
    """The workload of a scenario. A stored result may name one that the table lacks."""
    return WORKLOADS.get(scenario) or Workload(scenario, scenario)


def length_name(isl: int, osl: int) -> str:
    return LENGTH_NAMES.get((isl, osl), f"{isl}_{osl}")
