"""`intercept`: while it lasts, this process and its children see the snapshot in place of the web."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ...common.errors import StillwebError, Unavailable
from ...corpus.urls import normalise_url, site_of
from ...simulator import Web
from ..http.messages import Refusal, Request, Response, json_response, text_response
from ..services.calls import Call
from ..services.router import Site, as_refusal, without_keys
from .environment import variables
from .forwarding import Forwarder
from .gateway import Gateway, Stream
from .startup.sitecustomize import install, is_loopback, is_named

if TYPE_CHECKING:
    from .model_tape import ModelTape

_active: list["Session"] = []


def _names(given: Sequence[str]) -> list[list[Any]]:
    """Hosts, each with its port if it has one. People paste whole URLs too."""
    names = []
    for each in [given] if isinstance(given, str) else given:
        spelled = each.strip() if "://" in each else f"http://{each.strip()}"
        url = normalise_url(spelled)
        if url is None:
            raise StillwebError(f"{each!r} is not a host, such as api.openai.com or localhost:8000.")
        names.append([site_of(url), urlsplit(spelled).port])
    return names


class Interception:
    """What `intercept` has seen so far."""

    calls: list[Call]
    """In the order in which they were answered."""
    problems: list[str]
    """Misses on the tape, and connections that failed before a request."""

    def __init__(
        self, web: Web, allow: Sequence[str], tape: Sequence[str], on_call: Callable[[Call], None] | None
    ) -> None:
        """For Stillweb's own use. `intercept` gives one."""
        self.calls, self.problems = [], []
        self._site = Site(web)
        self._allowed, self._taped = _names(allow), _names(tape)
        self._forwarder = Forwarder(dict(os.environ))
        self._tape: ModelTape | None = None
        self._on_call = on_call
        self._lock = threading.Lock()


class Session(Interception):
    """The side of an interception that the gateway and the pytest plugin work with."""

    def start(self, stack: ExitStack, tape_file: Path, record: bool) -> None:
        gateway = _gateway()
        settings = {"port": gateway.port, "authority": gateway.authority.certificate}
        settings |= {"allowed": self._allowed, "taped": self._taped}
        if self._taped:
            from .model_tape import ModelTape

            self._tape = ModelTape(tape_file, record, self._forwarder)
            stack.callback(self._tape.close)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stillweb-")))
        keys = (name for vendor in self._site.vendors for name in vendor.key_variables)
        changes = variables(os.environ, settings, folder, bool(self._taped) and not record, keys)
        stack.enter_context(_environment(changes))
        stack.callback(install(settings))
        stack.callback(gateway.hang_up)
        _active.append(self)
        stack.callback(_active.clear)

    def answer_from(self, web: Web) -> None:
        self._site = Site(web)

    def answer(self, request: Request) -> Response | Stream:
        address = urlsplit(request.origin)
        host, port = address.hostname or "", address.port or (443 if address.scheme == "https" else 80)
        if is_loopback(host) and port == _gateway().port:
            return text_response("This is Stillweb's proxy.\n", 400)
        if self._tape and is_named(host, port, self._taped):
            return self._passed("tape", request, self._tape.answer)
        if is_loopback(host) or is_named(host, port, self._allowed):
            return self._passed("allowed", request, self._forwarder.stream)
        if not self._site.knows_host(host):
            url = without_keys(request.url)
            self._note(Call("unknown", "read", url, False, request.method, url, 404))
            return text_response(f"{host} is not in the snapshot.\n", 404)
        response, calls = self._site.answer(request)
        self._note(*calls)
        return response

    def _passed(
        self, service: str, request: Request, answer: Callable[[Request], Response | Stream]
    ) -> Response | Stream:
        try:
            reply = answer(request)
        except StillwebError as error:
            # A miss is a 400, which no client tries again.
            is_miss = isinstance(error, Unavailable)
            self.problems += [str(error)] * is_miss
            message = {"type": "error", "error": {"type": "invalid_request_error", "message": str(error)}}
            reply = json_response(message, 400 if is_miss else as_refusal(error).status)
        self._note(
            Call(service, "", "", reply.status < 400, request.method, without_keys(request.url), reply.status)
        )
        return reply

    def _note(self, *calls: Call) -> None:
        with self._lock:
            self.calls += calls
            for call in calls if self._on_call else ():
                self._on_call(call)  # type: ignore[misc]


def _answer(request: Request) -> Response | Stream:
    if not _active:
        raise Refusal("Stillweb's interception has ended", 502)
    session = _active[-1]
    try:
        return session.answer(request)
    except Exception as error:  # A dropped connection would hide the cause from the user.
        session.problems.append(f"Cannot answer {without_keys(request.url)}: {type(error).__name__}: {error}")
        return text_response(f"{session.problems[-1]}\n", 500)


@cache
def _gateway() -> Gateway:
    """One for the process: a client made in one test keeps its proxy and authorities in the next."""
    return Gateway(_answer, lambda problem: _active[-1].problems.append(problem) if _active else None)


@contextmanager
def intercept(
    web: Web,
    *,
    allow: Sequence[str] = (),
    tape: Sequence[str] = (),
    tape_file: str | os.PathLike[str] = "stillweb-tape.jsonl",
    record: bool = False,
    on_call: Callable[[Call], None] | None = None,
) -> Iterator[Interception]:
    """Answer the HTTP requests of this process and its children from a snapshot, in a `with` block.

    Args:
        web: The web to answer from.
        allow: Hosts whose requests pass through, as loopback's do.
        tape: Model hosts whose calls are replayed from `tape_file`.
        tape_file: Where those calls are kept.
        record: Pass on the calls that the tape lacks, and add them to it.
        on_call: Is called with each request once it is answered.

    Yields:
        The record of the requests.

    Raises:
        StillwebError: A host is malformed, or this process is already being intercepted.
    """
    if _active:
        raise StillwebError("This process is already being intercepted.")
    session = Session(web, allow, tape, on_call)
    with ExitStack() as stack:
        session.start(stack, Path(tape_file).absolute(), record)
        yield session


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
