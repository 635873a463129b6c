"""What both protocols give back: a reply, or a rejection."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from ....common.errors import Unavailable
from ....common.retry import retry_after
from ....corpus.words import one_line, shorten
from ..base import Completion, Request, Turn

CONNECT_SECONDS = 10


class Received(NamedTuple):
    completion: Completion
    model: str = ""
    """The name that the server gives its model."""
    has_thought: bool = False
    stored_tokens: int = 0
    """Input tokens that were written to the server's cache."""
    is_full: bool = False
    """The reply ended because the context had no more room."""


class Wire(Protocol):
    needs_limit: bool

    def fields(self, request: Request, effort: str | None) -> dict[str, Any]:
        """Those of a request's body that it can do without."""
        ...

    def send(
        self, turns: Sequence[Turn], tools: Sequence[dict[str, Any]], fields: Mapping[str, Any]
    ) -> Received: ...


class Rejection(Unavailable):
    """The server did not take a request. A `status` of 0 means that it could not be reached."""

    def __init__(self, status: int, body: str, retry_after: float | None = None) -> None:
        self.status, self.retry_after = status, retry_after
        error = _error_in(body)
        self.parameter, self.code = (str(error.get(name) or "") for name in ("param", "code"))
        # OpenRouter wraps what its provider said.
        inner = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
        self.said = one_line(f"{error.get('message') or body} {inner or ''}"[:10_000])
        super().__init__(
            f"The endpoint answered {status}: {shorten(self.said, 300)}"
            if status
            else f"The endpoint cannot be reached ({body})."
        )


def _error_in(body: str) -> dict[str, Any]:
    try:
        value = json.loads(body)
        value = value[0] if isinstance(value, list) else value  # Gemini's is in a list.
        error = value.get("error", value)
    except (ValueError, LookupError, AttributeError, RecursionError):
        return {}
    return error if isinstance(error, dict) else {"message": error}


def without_key(text: str, key: str) -> str:
    """As a whole word, since a made-up key such as "x" would be found in every other word."""
    return re.sub(rf"(?<![A-Za-z0-9]){re.escape(key)}(?![A-Za-z0-9])", "[key]", text) if key else text


@contextmanager
def as_rejections(library: Any, key: str) -> Iterator[None]:
    """The two client libraries name their errors alike."""
    try:
        yield
    except library.APIStatusError as error:
        response = error.response
        body = without_key(response.text, key)
        raise Rejection(response.status_code, body, retry_after(response.headers)) from None
    except library.APIConnectionError as error:
        raise Rejection(0, type(error.__cause__ or error).__name__) from None
