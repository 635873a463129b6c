"""Record and replay a program's own model calls, at the HTTP level."""

import base64
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from ...agents.models.tape import Tape, TapeMiss
from ...common.canonical import sha256
from ...common.errors import StillwebError
from ...corpus.pictures import decode, pixel_hash
from ..http.messages import Refusal, Request, Response
from .forwarding import Forwarder

_SECRET_NAME = re.compile("(?i)(x-)?([a-z-]*api[-_]?key|key|(access|auth)[-_]?token|authorization|cookie)")
_BASE64 = re.compile(r"(?:data:[^,]{0,100};base64,)?([A-Za-z0-9+/]{64,}={0,2})")
_SHORTEST_SECRET = 8
_PASSING = (401, 402, 403, 408, 409, 429)
"""With 5xx, these say nothing of the request itself. They are passed on, and not recorded."""


def _canonical(value: Any) -> Any:
    """A picture stands as its pixels, so that another encoder's bytes match and the tape stays small."""
    if isinstance(value, dict):
        return {name: _canonical(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_canonical, value))
    if isinstance(value, str) and (encoded := _BASE64.fullmatch(value)):
        with suppress(ValueError):
            return _file(base64.b64decode(encoded[1]))
    return _file(value) if isinstance(value, bytes) else value


def _file(content: bytes) -> str:
    try:
        return f"picture {pixel_hash(decode(content))}"
    except StillwebError:
        return f"bytes {sha256(content)}"


def _key(request: Request) -> dict[str, Any]:
    """The body is indented, so that a miss can show the lines that differ."""
    query = sorted(pair for pair in parse_qsl(request.query, True) if not _SECRET_NAME.fullmatch(pair[0]))
    try:
        content = request.content or request.body
        if isinstance(content, dict):
            content = {name: each for name, each in content.items() if not _SECRET_NAME.fullmatch(name)}
        body = json.dumps(_canonical(content or None), ensure_ascii=False, indent=1, sort_keys=True)
    except (Refusal, RecursionError):
        body = _file(request.body)
    path = request.path + f"?{urlencode(query)}" * bool(query)
    return {"kind": "http", "method": request.method, "path": path, "body": body}


def _secrets(request: Request) -> list[str]:
    named = dict(request.headers)
    with suppress(Refusal):
        named |= request.fields
    values = (str(value).split()[-1:] for name, value in named.items() if _SECRET_NAME.fullmatch(name))
    return [secret for each in values for secret in each if len(secret) >= _SHORTEST_SECRET]


class ModelTape:
    def __init__(self, path: Path, recording: bool, forwarder: Forwarder) -> None:
        self._path = path
        self._recording = recording
        self._forwarder = forwarder
        self._tape = Tape(path, replaying=not recording)
        self._is_changed = False

    def answer(self, request: Request) -> Response:
        """A stream is recorded whole before it is passed on, since a client may leave before its end."""
        key, stored = _key(request), None
        if self._recording and not self._tape.holds(key):
            stream = self._forwarder.stream(request, plain=True)
            try:
                body = b"".join(stream.chunks)
            except ConnectionError as error:
                raise Refusal(str(error), 502) from error
            headers = {name.decode().lower(): value.decode("latin-1") for name, value in stream.headers}
            media_type = headers.get("content-type", "application/octet-stream")
            if stream.status in _PASSING or stream.status >= 500:
                advice = {name: value for name, value in headers.items() if "retry" in name}
                return Response(stream.status, body, media_type, advice)
            self._path.parent.mkdir(parents=True, exist_ok=True)
            for secret in _secrets(request):
                body = body.replace(secret.encode(), b"[key]")
            stored, self._is_changed = {"status": stream.status, "type": media_type} | _spelled(body), True
        try:
            reply = self._tape.call(key, lambda: stored)
        except TapeMiss as miss:
            raise TapeMiss(f"{self._path}: {miss}\nRecord it with --tape-record.") from None
        body = reply["text"].encode() if "text" in reply else base64.b64decode(reply["base64"])
        return Response(reply["status"], body, reply["type"])

    def close(self) -> None:
        if self._is_changed:
            self._tape.tidy()


def _spelled(body: bytes) -> dict[str, str]:
    try:
        return {"text": body.decode()}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(body).decode()}
