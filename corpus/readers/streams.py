"""Open users' files as they really save them: gzipped or not, with or without a byte-order mark."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from ..errors import StillwebError

MAX_RECORD_BYTES = 64 * 2**20


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            if file.peek(2)[:2] == b"\x1f\x8b":
                with gzip.GzipFile(fileobj=file) as unzipped:
                    yield cast(IO[bytes], unzipped)
            else:
                yield file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise StillwebError(f"damaged or truncated gzip: {error}") from error
    except OSError as error:
        raise StillwebError(error.strerror or str(error)) from error


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as file:
        data = file.read(MAX_RECORD_BYTES + 1)
    if len(data) > MAX_RECORD_BYTES:
        raise StillwebError(f"larger than {MAX_RECORD_BYTES // 2**20} MB")
    return data


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[IO[str]]:
    """UTF-8, or UTF-16 with its byte-order mark."""
    with open_bytes(path) as file:
        wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        file.seek(0)
        try:
            with io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", errors) as text:
                yield text
        except UnicodeDecodeError as error:
            raise StillwebError("not UTF-8 text; save it as UTF-8") from error


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. Bytes that are not UTF-8 come through as lone surrogates."""
    with open_text(path, errors="surrogateescape") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD_BYTES + 1), ""), 1):
            if len(line) > MAX_RECORD_BYTES:
                raise StillwebError(f"line {number} is longer than {MAX_RECORD_BYTES // 2**20} MB")
            if content := line.strip(" \t\r\n\ufeff\x1a"):
                yield number, content
