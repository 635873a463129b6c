"""What a stand-in declares."""

from collections.abc import Callable
from dataclasses import dataclass

from ..http.messages import Refusal, Request, Response, json_response
from ..http.pools import Pool
from .context import Visit


def plain_error(visit: Visit, refusal: Refusal) -> Response:
    return json_response({"error": str(refusal)}, refusal.status)


@dataclass(frozen=True)
class Service:
    """A stand-in for a vendor's API."""

    name: str
    """`stillweb serve` offers it below `/NAME`, and a test sees this name in `web_calls`."""
    answer: Callable[[Visit], Response]
    """Answers one request, or raises `Refusal`."""
    hosts: tuple[str, ...] = ()
    """The vendor's real host names, for which interception answers."""
    refuse: Callable[[Visit, Refusal], Response] = plain_error
    """Writes an error in the vendor's own form."""
    wrong_key: tuple[str, int] = ("This server needs its token, as a bearer token or an API key.", 401)
    """The message and the status for a request that lacks the server's token."""
    key_variables: tuple[str, ...] = ()
    """Where the vendor's clients look for a key. Interception puts a dummy key in each."""
    pool: Callable[[Request], Pool] = lambda request: "text"
    """Which threads answer a request: "text", or the slower "pictures", "graph" or "batches"."""
