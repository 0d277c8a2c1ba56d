"""Counting the GPUs that a server really takes, by the memory that it fills while its job runs."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from infx_actions.core.errors import InputError
from infx_actions.core.text import plural
from infx_actions.jobs.machine.check import CONTEXT_MIB
from infx_actions.jobs.machine.devices import Gpu, list_gpus

SAMPLE_SECONDS = 5.0
# A framework may open a context on every GPU that it sees. A share of the model is more than this.
SHARE_MIB = 1024


class GpuWatch:
    def __init__(self, idle: Sequence[Gpu], environment: Mapping[str, str]) -> None:
        """`idle` are the job's GPUs as they were before it started."""
        self._before = {gpu.index: gpu.used_mib for gpu in idle if gpu.used_mib is not None}
        self._environment = environment
        # For each sample, the MiB that each GPU has gained.
        self._gains: list[list[int]] = []
        # By the GPU's index, the most that it has gained.
        self._peaks: Counter[int] = Counter()

    @contextmanager
    def watching(self) -> Iterator[None]:
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(SAMPLE_SECONDS):
                self.add(list_gpus(self._environment))

        if self._before:
            threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def add(self, gpus: Sequence[Gpu]) -> None:
        own = (gpu for gpu in gpus if gpu.index in self._before)
        gains = {gpu.index: (gpu.used_mib or 0) - self._before[gpu.index] for gpu in own}
        self._gains.append(list(gains.values()))
        self._peaks |= Counter(gains)

    def taken(self, planned: int) -> list[int]:
        """The indexes of the GPUs that the server filled most, up to this many."""
        return [index for index, gain in self._peaks.most_common(planned) if gain >= CONTEXT_MIB]

    def require(self, planned: int) -> None:
        """Raises an `InputError` if the server clearly took more or fewer GPUs than these."""
        loaded = [gains for gains in self._gains if max(gains, default=0) >= SHARE_MIB]
        # One sample may have caught the server half started, or another process passing by.
        if len(loaded) < 2:
            return
        filled = sorted(
            sum(gain >= max(SHARE_MIB, max(each) / 2) for gain in each) for each in loaded
        )
        touched = max(sum(gain >= CONTEXT_MIB for gain in each) for each in loaded)
        if filled[-2] <= planned <= touched:
            return
        taken = filled[-2] if filled[-2] > planned else touched
        message = (
            f"The job's layout has {plural(planned, 'GPU')}, and {taken} held a model while it "
            "ran, so its figures per GPU would be wrong. Make the server's flags and `tp` agree. "
            "If the server takes every GPU that it sees, or runners share this machine, narrow "
            "`CUDA_VISIBLE_DEVICES`."
        )
        raise InputError.at("gpus-taken", "", 0, message)
