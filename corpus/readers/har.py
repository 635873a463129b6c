"""HAR files, as browsers' developer tools save them."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...common.errors import StillwebError
from ..records import Archived, Redirect, Resource, Skipped
from ..urls import normalise_url
from .dates import capture_time, parse_moment
from .responses import is_wanted
from .rows import json_values


def read_har(path: Path, name: str) -> Iterator[Archived]:
    for number, entry in enumerate(json_values(path, "log.entries.item"), 1):
        try:
            yield from _items(entry)
        except (StillwebError, LookupError, TypeError, AttributeError, ValueError) as error:
            yield Skipped(
                name, f"entry {number}: {f'it lacks {error}' if isinstance(error, KeyError) else error}"
            )


def _items(entry: Any) -> Iterator[Archived]:
    url, response = normalise_url(entry["request"]["url"]), entry["response"]
    if url is None or entry["request"].get("method", "GET").upper() != "GET":
        return
    captured, content = capture_time(parse_moment(entry["startedDateTime"])), response.get("content") or {}
    headers = {each["name"].lower(): each["value"] for each in response.get("headers") or []}
    target = normalise_url(response.get("redirectURL") or headers.get("location", ""), url)
    content_type = content.get("mimeType") or headers.get("content-type", "")
    if 300 <= response["status"] < 400 and target and target != url:
        yield Redirect(url, target, captured)
    elif response["status"] in (200, 203, 304) and content.get("text") and is_wanted(content_type):
        is_binary = content.get("encoding") == "base64"
        body = base64.b64decode(content["text"]) if is_binary else content["text"].encode(errors="replace")
        yield Resource(url, body, content_type, captured)
