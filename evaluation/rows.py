"""The rows of a file of questions or predictions, of which none may be bad."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..corpus.errors import StillwebError
from ..corpus.readers import rows
from ..corpus.readers.kinds import as_text, kind_by_signature, start_of, suffix_of


def read_rows(path: Path, key_columns: Sequence[str]) -> Iterator[tuple[str, rows.Row]]:
    """(place, row). A table's header is its first row that has one of `key_columns`."""
    suffix = suffix_of(path)
    if suffix == ".enc":
        raise StillwebError(
            "it is encrypted. Decrypt it with crypto_tool.py from the InterLV-Search repository"
        )
    start = start_of(path)
    if kind_by_signature(start) == "parquet":
        placed = rows.parquet_rows(path)
    elif suffix in (".csv", ".tsv"):
        placed = rows.table_rows(path, key_columns)
    else:
        placed = (
            rows.json_rows if suffix == ".json" or as_text(start).lstrip().startswith("[") else rows.line_rows
        )(path)
    for place, row in placed:
        if isinstance(row, StillwebError):
            raise StillwebError(f"{place}: {row}")
        yield place, row
