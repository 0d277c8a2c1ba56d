"""How many nodes a multi-node row takes."""

import math
from typing import Any

from infx_actions.core.document import dig
from infx_actions.core.errors import InputError
from infx_actions.planning.configs.model import Reference, WrittenItem
from infx_actions.planning.configs.runners import Runners
from infx_actions.planning.job import Job
from infx_actions.planning.recipes.tree import RecipeTree, Variant
from infx_actions.planning.workers import Worker


def node_count(
    written: WrittenItem,
    job: Job,
    references: tuple[Reference, ...],
    tree: RecipeTree,
    runners: Runners,
) -> int:
    """The job's nodes: as the item states, else as its recipe does, else by its GPUs."""
    named = {(r.path, r.selector): r for r in references if not r.for_evals}
    if len(named) > 1:
        raise _fault(written, "The workers name different `CONFIG_FILE`s. Name one.")
    if "num-nodes" in written.item:
        return int(written.item["num-nodes"])
    for reference in named.values():
        for variant in tree.variants(written, reference):
            # An aggregated stage C item has no other source, but its recipe need not list roles.
            optional = not (written.format.has_recipe_dir and job.disagg)
            usable = variant.data.get("schema") == 2 and ("roles" in variant.data or not optional)
            if usable and variant.name == reference.selector:
                return recipe_nodes(variant)
            if not (variant.name or optional):
                raise _recipe_fault(variant, "The recipe lacks `schema: 2`. Add it.")
    return sum(_estimate(written, job, worker, runners) for worker in job.workers)


def recipe_nodes(variant: Variant) -> int:
    """The nodes that a `schema: 2` recipe takes."""
    roles, services = variant.data.get("roles"), variant.data.get("services") or []
    if not (roles and isinstance(roles, dict) and isinstance(services, list)):
        raise _recipe_fault(
            variant, "Give the recipe a mapping of `roles` and list any `services`."
        )
    services = [service for service in services if dig(service, "enabled") is not False]
    counts = [dig(role, "nodes") for role in roles.values()]
    counts += [dig(service, "nodes") or 0 for service in services]
    counts = [count for count in counts if count != "colocate"]
    if any(type(count) is not int or count < 0 for count in counts) or not sum(counts):
        raise _recipe_fault(variant, "Give each role `nodes`: a whole number, or `colocate`.")
    return int(sum(counts)) + _dedicated_nodes(variant, services)


def _dedicated_nodes(variant: Variant, services: list[Any]) -> int:
    recipe = variant.data

    def dedicated(part: Any) -> bool:
        return bool(dig(part, "placement", "node") == "dedicated")

    infra = {dedicated(service) for service in services if dig(service, "type") in ("etcd", "nats")}
    if len(infra) > 1:
        raise _recipe_fault(variant, "Only some of etcd and nats are dedicated. Place them alike.")
    wanted = [
        infra.pop() if infra else dig(recipe, "infra", "etcd_nats_dedicated_node"),
        dedicated(recipe.get("frontend")) or dig(recipe, "frontend", "dedicated_node"),
        dedicated(recipe.get("benchmark")) or dig(recipe, "benchmark", "client_dedicated_node"),
    ]
    count = sum(map(bool, wanted))
    return count if dig(recipe, "benchmark", "colocate_with_frontend") is False else min(count, 1)


def _estimate(written: WrittenItem, job: Job, worker: Worker, runners: Runners) -> int:
    prefix, settings = f"{worker.role.upper()}_NODES=", worker.settings
    if stated := {text.removeprefix(prefix) for text in settings if text.startswith(prefix)}:
        value = stated.pop()
        if stated or not (value.isdecimal() and len(value) < 10 and int(value)):
            raise _fault(written, f"Give `{prefix}` once, with a whole number above 0.")
        return int(value)
    if not worker.replicas:
        return 0
    label = worker.hardware or job.runner
    sizes = runners.gpus_per_node(label)
    if len(sizes) != 1:
        raise _fault(
            written,
            f"The runners file gives no single `gpus-per-node` for `{label}`, so its nodes "
            f"cannot be counted. Use a `cluster:` label, or set `{prefix}`.",
        )
    return math.ceil(worker.all_gpus / sizes.pop())


def _fault(written: WrittenItem, message: str) -> InputError:
    return InputError([written.finding("schema", (), message)])


def _recipe_fault(variant: Variant, message: str) -> InputError:
    text = f"Its nodes cannot be counted. {message}"
    return InputError([variant.document.finding("schema", [variant.block], text)])
