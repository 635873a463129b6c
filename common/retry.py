"""Try a request again, as late as its server asks."""

import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import TypeVar

from tenacity import RetryCallState, Retrying

Done = TypeVar("Done")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. The header holds a number of them, or a date."""
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        given = headers["retry-after"]
        return float(given) if given[:1].isdigit() else parsedate_to_datetime(given).timestamp() - time.time()
    except (KeyError, ValueError):
        return None


def retried(
    work: Callable[[], Done],
    delay: Callable[[BaseException, int], float | None],
    sleep: Callable[[float], None] = time.sleep,
) -> Done:
    """`delay` takes an error and the count of tries. It gives the seconds to wait, or None to give up."""

    def wait(state: RetryCallState) -> float | None:
        error = state.outcome.exception() if state.outcome else None
        return None if error is None else delay(error, state.attempt_number)

    return Retrying(retry=lambda state: wait(state) is not None, wait=lambda s: wait(s) or 0, sleep=sleep)(
        work
    )
