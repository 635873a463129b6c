"""Pass a request on to its real host."""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING

from ...corpus.urls import site_of
from ..http.messages import Refusal, Request
from .gateway import Stream
from .startup.sitecustomize import is_loopback, is_named

if TYPE_CHECKING:
    import httpx

_TIMEOUT_SECONDS = 600
_FOR_ONE_HOP = "connection keep-alive transfer-encoding expect proxy-connection proxy-authorization".split()


def outer_setting(environment: Mapping[str, str], name: str) -> str:
    return environment.get(name) or environment.get(name.upper(), "")


class Forwarder:
    """It goes by the environment as it was before interception: a company's proxy and authorities."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment

    @cached_property
    def _context(self) -> ssl.SSLContext:
        import certifi

        return ssl.create_default_context(cafile=self._environment.get("SSL_CERT_FILE") or certifi.where())

    def _proxy(self, request: Request) -> str | None:
        exempt = outer_setting(self._environment, "no_proxy").split(",")
        host, scheme = site_of(request.origin), request.origin.partition(":")[0]
        if (
            is_loopback(host)
            or "*" in exempt
            or is_named(host, None, [[each.strip(" ."), None] for each in exempt if each])
        ):
            return None
        return outer_setting(self._environment, f"{scheme}_proxy") or None

    def stream(self, request: Request, *, plain: bool = False) -> Stream:
        """With `plain`, the body comes uncompressed."""
        import httpx

        dropped = (*_FOR_ONE_HOP, "content-length", *["accept-encoding"] * plain)
        headers = [
            (name.encode(), value.encode("latin-1"))
            for name, value in request.headers.items()
            if name not in dropped
        ]
        client = httpx.Client(
            verify=self._context, proxy=self._proxy(request), trust_env=False, timeout=_TIMEOUT_SECONDS
        )
        try:
            sent = httpx.Request(request.method, request.url, headers=headers, content=request.body)
            sent.extensions["timeout"] = client.timeout.as_dict()
            response = client.send(sent, stream=True)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            client.close()
            raise _unreachable(request, error) from error
        kept = [
            (name, value) for name, value in response.headers.raw if name.decode().lower() not in _FOR_ONE_HOP
        ]
        return Stream(response.status_code, kept, _chunks(request, client, response, plain))


def _chunks(
    request: Request, client: "httpx.Client", response: "httpx.Response", plain: bool
) -> Iterator[bytes]:
    import httpx

    with closing(client), closing(response):
        try:
            yield from response.iter_bytes() if plain else response.iter_raw()
        except httpx.HTTPError as error:
            raise ConnectionError(_unreachable(request, error)) from error


def _unreachable(request: Request, error: Exception) -> Refusal:
    return Refusal(f"{request.origin} cannot be reached ({type(error).__name__}).", 502)
