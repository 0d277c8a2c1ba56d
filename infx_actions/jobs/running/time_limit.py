"""The time limit of a job on this machine, or of one probe of a search."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from infx_actions.core.errors import InfxError
from infx_actions.jobs.running.process import Cancelled


@contextmanager
def time_limit(minutes: float) -> Iterator[None]:
    """GitHub ends a job that takes too long by cancelling it, and so does this."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        os.kill(os.getpid(), signal.SIGTERM)

    timer = threading.Timer(minutes * 60, expire)
    timer.daemon = True
    timer.start()
    try:
        yield
    except (Cancelled, KeyboardInterrupt):
        if expired.is_set():
            message = f"It was stopped after the {minutes:g} minutes of `dispatch.timeout-minutes`."
            raise InfxError(message) from None
        raise
    finally:
        timer.cancel()
