"""ZIM files, in which Kiwix ships Wikipedia and other sites, through libzim."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...common.errors import StillwebError, require
from ..records import Archived, Redirect, Resource, Skipped
from ..urls import url_below
from .dates import capture_time, parse_moment
from .responses import is_wanted
from .streams import MAX_RECORD_BYTES, TOO_LARGE, Allowance

_BOOKKEEPING = ("M/", "X/", "Z/")
_MOST_ERRORS_IN_A_ROW = 1000


def read_zim(path: Path, name: str, base_url: str, allowance: Allowance) -> Iterator[Archived]:
    require("zim", "A ZIM file", "libzim")
    from libzim.reader import Archive

    try:
        archive = Archive(path)
    except RuntimeError as error:
        raise StillwebError(f"damaged or truncated ZIM: {error}") from error
    captured, errors = None, 0
    with suppress(RuntimeError, StillwebError, UnicodeError):
        captured = capture_time(parse_moment(archive.get_metadata("Date").decode()))
    with suppress(RuntimeError, UnicodeError):
        yield Redirect(base_url, url_below(base_url, archive.main_entry.get_item().path), captured)
    for number in range(archive.entry_count):
        try:
            item, errors = _item(archive, number, base_url, captured), 0
        except (RuntimeError, UnicodeError, IndexError, StillwebError) as error:
            item, errors = Skipped(name, f"entry {number}: {error}"), errors + 1
        if errors > _MOST_ERRORS_IN_A_ROW:
            raise StillwebError("damaged ZIM: nothing more can be read")
        allowance.spend(len(item.body) if isinstance(item, Resource) else 0)
        yield from filter(None, [item])


def _item(archive: Any, number: int, base_url: str, captured: str | None) -> Archived | None:
    entry = archive._get_entry_by_id(number)  # libzim has no other way to list the entries.
    if not archive.has_new_namespace_scheme and entry.path.startswith(_BOOKKEEPING):
        return None
    url = url_below(base_url, entry.path)
    if entry.is_redirect:
        return Redirect(url, url_below(base_url, entry.get_redirect_entry().path), captured)
    item = entry.get_item()
    if not (item.size and is_wanted(item.mimetype)):
        return None
    if item.size > MAX_RECORD_BYTES:
        raise StillwebError(f"{entry.path} is {TOO_LARGE}")
    return Resource(url, bytes(item.content), item.mimetype, captured, entry.path)
