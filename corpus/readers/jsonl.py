"""Documents as JSON Lines."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..canonical import digest, encodable
from ..errors import StillwebError
from ..records import Document, ImageReference, Link, Skipped
from ..urls import normalise_url, url_below
from ..words import clean_text, one_line
from .html import primary_language
from .streams import numbered_lines

_TEXT_FIELDS = ("text", "contents", "content", "body", "markdown")


def parse_row(line: str) -> dict[str, Any]:
    """One JSON object, with its field names in lower case."""
    if encodable(line) != line:
        raise StillwebError("not UTF-8 text; save it as UTF-8")
    try:
        row = json.loads(line)
    except ValueError as error:
        raise StillwebError(
            f"not valid JSON ({getattr(error, 'msg', error)}); each line must hold one object"
        ) from error
    except RecursionError:
        raise StillwebError("the JSON is nested too deeply") from None
    if not isinstance(row, dict):
        raise StillwebError("not a JSON object; each line must hold one")
    return {name.strip().lower(): value for name, value in row.items()}


def text_field(row: dict[str, Any], *names: str) -> str:
    """The first of the fields that is filled in."""
    for name in names:
        value = row.get(name)
        if isinstance(value, list | dict):
            raise StillwebError(f"{name!r} must be text, not a list or an object")
        if isinstance(value, float) and value.is_integer():
            return str(int(value))  # Data frames write 12 as 12.0.
        if value is not None and value != "":
            return clean_text(str(value)).strip()
    return ""


def read_jsonl(path: Path, name: str, base_url: str) -> Iterator[Document | Skipped]:
    for number, line in numbered_lines(path):
        try:
            yield _document(line, base_url)
        except StillwebError as error:
            yield Skipped(name, f"line {number}: {error}")


def _document(line: str, base_url: str) -> Document:
    row = parse_row(line)
    title, text = one_line(text_field(row, "title")), text_field(row, *_TEXT_FIELDS)
    if not title and not text:
        raise StillwebError(f"no title and no text (looked for: {', '.join(_TEXT_FIELDS)})")
    row_id, given_url = text_field(row, "_id", "id"), text_field(row, "url")
    if not given_url:
        url = url_below(base_url, row_id or digest([title, text])[:16])
    elif not (url := normalise_url(given_url, base_url) or ""):
        raise StillwebError(f"{given_url[:80]!r} is not an http or https URL")
    published, captured = _moment(row, "published", "date"), _moment(row, "captured")
    return Document(
        id=row_id or url,
        url=url,
        title=title,
        text=text,
        original=line.encode(),
        media_type="application/json",
        links=tuple(Link(*link) for link in _references(row, "links", "text", url)),
        images=tuple(ImageReference((at,), text) for at, text in _references(row, "images", "caption", url)),
        language=primary_language(text_field(row, "language", "lang")),
        published=published.date().isoformat() if published else None,
        captured=captured.astimezone(UTC).isoformat()[:19] + "Z" if captured else None,
    )


def _references(row: dict[str, Any], name: str, label: str, base: str) -> Iterator[tuple[str, str]]:
    """(URL, label) from a list of URLs or objects. As in HTML, what is not on the web is left out."""
    values = row.get(name) or []
    for value in values if isinstance(values, list) else [values]:
        fields = value if isinstance(value, dict) else {"url": value}
        if (given := text_field(fields, "url")) and (url := normalise_url(given, base)):
            yield url, one_line(text_field(fields, label))


def _moment(row: dict[str, Any], *names: str) -> datetime | None:
    spelled = text_field(row, *names)
    if not spelled:
        return None
    try:
        year_first = re.sub(r"^(\d{4})[/.-](\d\d?)[/.-](\d\d?)", _padded_date, spelled)
        moment = datetime.fromisoformat(year_first)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise StillwebError(f"cannot read the date {spelled[:40]!r}; write it as YYYY-MM-DD") from None
    return moment


def _padded_date(match: re.Match[str]) -> str:
    return f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}"
