"""What an hour of one GPU costs, by runner label."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from infx_actions.core.errors import InputError
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.planning.configs.runners import CLUSTER, Runners, load_runners
from infx_actions.planning.job import Job


@dataclass(frozen=True, slots=True)
class Prices:
    """Dollars for a GPU-hour."""

    by_label: Mapping[str, float] = field(default_factory=dict)
    # For every label that has none.
    default: float | None = None

    @classmethod
    def stated(cls, runners: Runners) -> "Prices":
        """A label without a price has that of its runners, if they all have the same one."""
        of_runner: dict[str, set[float]] = {}
        for label, price in runners.prices.items():
            for name in runners.labels.get(label, ()):
                of_runner.setdefault(name, set()).add(price)
        prices = {}
        for label, names in {**{name: [name] for name in of_runner}, **runners.labels}.items():
            found = {price for name in names for price in of_runner.get(name, ())}
            if len(found) == 1 and all(name in of_runner for name in names):
                prices[_plain(label)] = found.pop()
        return cls(prices | {_plain(label): price for label, price in runners.prices.items()})

    def of_label(self, label: str) -> float | None:
        return self.by_label.get(_plain(label), self.default)

    def of_job(self, job: Job) -> float | None:
        """Dollars for an hour of all its GPUs. None unless each has a price."""
        total = 0.0
        for worker in job.workers:
            price = self.of_label(worker.hardware or job.runner)
            if price is None:
                return None
            total += price * worker.all_gpus
        return total


def load_prices(project: Project, findings: list[Finding]) -> Prices:
    """No prices without a runners file. A damaged one is named in `findings`, as a warning."""
    if project.read(project.layout.runners) is None:
        return Prices()
    try:
        return Prices.stated(load_runners(project))
    except InputError as error:
        findings += (finding.at_most_warning() for finding in error.findings)
        return Prices()


def dollars_text(amount: float) -> str:
    """Three digits at least, since a million tokens may cost a fraction of a cent."""
    if amount >= 100:
        return f"${amount:,.0f}"
    return f"${amount:.2f}" if amount >= 1 or not amount else f"${amount:#.3g}"


def _plain(label: str) -> str:
    """As a result row's `hw` is read."""
    return label.strip().lower().removeprefix(CLUSTER)
