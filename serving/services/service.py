"""What a stand-in declares."""

from collections.abc import Callable
from dataclasses import dataclass

from ..http.messages import Refusal, Response, json_response
from .context import Visit


def plain_error(visit: Visit, refusal: Refusal) -> Response:
    return json_response({"error": str(refusal)}, refusal.status)


@dataclass(frozen=True)
class Service:
    name: str
    answer: Callable[[Visit], Response]
    hosts: tuple[str, ...] = ()
    refuse: Callable[[Visit, Refusal], Response] = plain_error
    wrong_key: tuple[str, int] = ("This server needs its token, as a bearer token or an API key.", 401)
    """The message and the status."""
