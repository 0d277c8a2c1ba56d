"""The runners file: labels, and the nodes behind them."""

from collections.abc import Iterator
from typing import NamedTuple

from infx_actions.core.document import Document, KeyPath
from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.core.schemas import validated

CLUSTER = "cluster:"
_PRICE = "dollars-per-gpu-hour"


class Node(NamedTuple):
    gpus: int
    dram_mib: int | None


class Runners(NamedTuple):
    document: Document | None
    labels: dict[str, list[str]]
    # By label; a record of `clusters` is under `cluster:<id>`.
    nodes: dict[str, Node]
    has_clusters: bool
    # Dollars for a GPU-hour, by the same labels as `nodes`.
    prices: dict[str, float]

    def gpus_per_node(self, label: str) -> set[int]:
        """The node sizes of a label, or else of its family: `b200` for `cluster:b200-a`."""
        if node := self.nodes.get(label) or self.nodes.get(CLUSTER + label):
            return {node.gpus}
        return {node.gpus for name, node in self.nodes.items() if family(name) == family(label)}

    def most_gpus(self, label: str) -> int | None:
        """The largest node that a job with this label can land on, if the file tells."""
        if label in self.nodes:
            return self.nodes[label].gpus
        names = set(self.labels.get(label, [label]))
        reached = {
            node.gpus for name, node in self.nodes.items() if names & {*self.labels.get(name, ())}
        }
        if label in self.labels and not reached:
            # `h200` may mean `cluster:h200-a`, but `rtx-4090` is not `rtx-5090`.
            start = f"{label.removeprefix(CLUSTER)}-"
            own = (
                name for name in self.nodes if f"{name.removeprefix(CLUSTER)}-".startswith(start)
            )
            return max((self.nodes[name].gpus for name in own), default=None)
        return max(reached or self.gpus_per_node(label), default=None)

    def knows(self, label: str) -> bool:
        return label in self.labels or any(label in names for names in self.labels.values())


NO_RUNNERS = Runners(None, {}, {}, False, {})


def family(label: str) -> str:
    """The hardware that a label names: `b200` for `cluster:b200-dgxc`."""
    return label.removeprefix(CLUSTER).partition("-")[0]


def load_runners(project: Project) -> Runners:
    return parse_runners(project.load(project.layout.runners))


def parse_runners(document: Document) -> Runners:
    data = validated("runners", document)
    if "hardware" in data and "clusters" in data:
        message = "`clusters` replaces `hardware`. Keep one of them."
        raise InputError([document.finding("schema", ["hardware"], message)])
    records = {CLUSTER + name: record for name, record in data.get("clusters", {}).items()}
    records = data.get("hardware", records)
    nodes = {
        label: Node(record["gpus-per-node"], record.get("available-cpu-dram-mib"))
        for label, record in records.items()
        if "gpus-per-node" in record
    }
    prices = {label: record[_PRICE] for label, record in records.items() if _PRICE in record}
    return Runners(document, data["labels"], nodes, "clusters" in data, prices)


def label_findings(runners: Runners) -> Iterator[Finding]:
    """Where the labels and the `clusters` records disagree."""
    document = runners.document
    if not (document and runners.has_clusters):
        return
    clusters = {name: set(names) for name, names in runners.labels.items() if CLUSTER in name}

    def fault(path: KeyPath, message: str, subject: str, cause: str) -> Finding:
        return document.finding("runner-labels", path, message, subject=subject, cause=cause)

    for label in sorted(clusters.keys() - runners.nodes.keys()):
        message = f"`{label}` has no record under `clusters`. Add one, or remove the label."
        yield fault(("labels", label), message, label, "no-record")
    for label in sorted(runners.nodes.keys() - clusters.keys()):
        message = f"There is no label `{label}`. Add it with this cluster's runners."
        yield fault(("clusters", label.removeprefix(CLUSTER)), message, label, "no-label")
    for name, label in {n: label for label, names in runners.labels.items() for n in names}.items():
        if (count := sum(name in names for names in clusters.values())) != 1:
            message = f"`{name}` is under {count} `cluster:` labels. List it under exactly one."
            yield fault(
                ("labels", label), message, name, "several-clusters" if count else "no-cluster"
            )
    for name, record in document.data["clusters"].items():
        for subject, message in _partition_faults(runners, name, record.get("slurm", {})):
            yield fault(("clusters", name, "slurm"), message, subject, "partition")


def _partition_faults(
    runners: Runners, cluster: str, slurm: dict[str, list[str]]
) -> Iterator[tuple[str, str]]:
    """The cluster or runner at fault, and the message."""
    allowed = [f"partition:{name}" for name in slurm.get("partitions", [])]
    if not allowed:
        return
    if f"partition:{slurm.get('partition')}" not in allowed:
        message = f"The `partition` of `{cluster}` is not among its `partitions`. Add it there."
        yield CLUSTER + cluster, message
    partitions = {k: names for k, names in runners.labels.items() if k.startswith("partition:")}
    for name in runners.labels.get(CLUSTER + cluster, []):
        under = [label for label, names in partitions.items() if name in names]
        if len(under) != 1 or under[0] not in allowed:
            remedy = f"List it under one of {', '.join(allowed)}."
            yield name, f"`{name}` has no single partition. {remedy}"
