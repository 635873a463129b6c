"""Try a busy server again, as late as it asks."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

from ....common.errors import Unavailable
from ....common.retry import retried
from ..budget import Stopped
from .terms import is_passing
from .wire import Received, Rejection

_BUSY = (429, 529)
_MOST_TRIES, _LONGEST_WAIT, _WORTH_SAYING = 10, 900, 10
_log = logging.getLogger("stillweb")


class Pacer:
    """One for each server. When it asks one caller to wait, all of them do."""

    def __init__(self) -> None:
        self._not_before = 0.0
        self._lock = threading.Lock()

    def send(
        self, work: Callable[[], Received], delays: Sequence[float], stopped: threading.Event
    ) -> Received:
        def sleep(seconds: float) -> None:
            if seconds > 0 and stopped.wait(seconds):
                raise Stopped

        def delay(error: BaseException, tries: int) -> float | None:
            if not (isinstance(error, Rejection) and is_passing(error)):
                return None
            if error.retry_after is not None:
                return self._hold(error, error.retry_after) if tries < _MOST_TRIES else None
            # A rate limit is counted by the minute, so the waits for one must add up to more than that.
            waits = [*delays, *[2 * delays[-1]] * 2] if error.status in _BUSY else delays
            return waits[tries - 1] if tries <= len(waits) else None

        def paced() -> Received:
            while (remaining := self._not_before - time.monotonic()) > 0:
                sleep(remaining)
            return work()

        return retried(paced, delay, sleep)

    def _hold(self, error: Rejection, seconds: float) -> float:
        if not seconds <= _LONGEST_WAIT:
            raise Unavailable(f"{error} It asks for a wait of {seconds:,.0f} seconds; resume the run then.")
        with self._lock:
            now = time.monotonic()
            if seconds >= _WORTH_SAYING and self._not_before <= now:
                _log.info("The server is busy, and asks for a wait of %.0f seconds.", seconds)
            self._not_before = max(self._not_before, now + seconds)
        return max(seconds, 0)
