"""Find the files of a source, and tell their kinds apart."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple

from ..canonical import encodable
from ..errors import StillwebError
from .streams import open_bytes

Kind = Literal["html", "picture", "jsonl", "rdf"]

RDF_SYNTAXES = {
    ".ttl": "turtle",
    ".nt": "nt",
    ".nq": "nquads",
    ".trig": "trig",
    ".rdf": "xml",
    ".owl": "xml",
    ".jsonld": "json-ld",
}
_SUFFIXES: dict[Kind, Sequence[str]] = {
    "html": (".html", ".htm", ".xhtml"),
    "picture": (".jpg .jpeg .png .apng .gif .webp .bmp .tif .tiff .ico .ppm .avif .avifs".split()),
    "jsonl": (".jsonl", ".ndjson"),
    "rdf": tuple(RDF_SYNTAXES),
}
_SIGNATURES: dict[Kind, re.Pattern[bytes]] = {
    "html": re.compile(rb"(?is)(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<(?:!doctype html|html)"),
    "picture": re.compile(rb"(?s)\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP"),
}
_LITTER = ("Thumbs.db", "desktop.ini", "__MACOSX")


class SourceFile(NamedTuple):
    path: Path
    name: str
    """The path below the source folder, with `/`, in NFC."""


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def kind_of(path: Path) -> Kind:
    if not path.is_file():
        raise StillwebError("a folder that cannot be listed" if path.is_dir() else "not a regular file")
    suffix = suffix_of(path)
    for kind, suffixes in _SUFFIXES.items():
        if suffix in suffixes:
            return kind
    with open_bytes(path) as file:
        start = file.read(1024)
    for kind, signature in _SIGNATURES.items():
        if signature.match(start):
            return kind
    raise StillwebError("not HTML, a picture, JSON Lines (.jsonl) or RDF")


def source_files(
    root: Path, include: Sequence[str], exclude: Sequence[str], leave_out: Callable[[Path], bool]
) -> Iterator[SourceFile]:
    """The files of a source in name order. Hidden files, and folders that `leave_out` names, are not."""
    for path in _walk(root, leave_out, frozenset()) if root.is_dir() else [root]:
        relative = path.name if path == root else path.relative_to(root).as_posix()
        name = unicodedata.normalize("NFC", encodable(relative))
        included = not include or any(fnmatchcase(name, pattern) for pattern in include)
        if included and not any(fnmatchcase(name, pattern) for pattern in exclude):
            yield SourceFile(path, name)


def _walk(folder: Path, leave_out: Callable[[Path], bool], above: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        return  # A link that leads in a circle.
    try:
        children = sorted(folder.iterdir(), key=lambda child: os.fsencode(child.name))
    except OSError:
        yield folder  # Its reader will report it.
        return
    for child in children:
        if child.name.startswith(".") or child.name in _LITTER:
            continue
        if not child.is_dir():
            yield child
        elif not leave_out(child):
            yield from _walk(child, leave_out, above | {real})
