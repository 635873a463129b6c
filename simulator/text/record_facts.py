"""Each record's day and type of file, as columns for `before:`, `after:` and `filetype:`."""

from datetime import date
from pathlib import Path

from ...corpus.store import Pictures, Records
from ...corpus.tables import read_array, write_array

FILE_TYPES = {"application/pdf": "pdf", "text/html": "html", "text/markdown": "md", "text/plain": "txt"}
PLACED_ON = "placed_on.u32"
_SAME_TYPE = (("html", "htm"), ("md", "markdown"), ("jpg", "jpeg"), ("tif", "tiff"))


def endings_of(file_type: str) -> tuple[str, ...]:
    name = file_type.encode().lower().decode()
    return next((each for each in _SAME_TYPE if name in each), (name,))


def write_record_facts(folder: Path, records: Records) -> None:
    codes = {media_type: code for code, media_type in enumerate(FILE_TYPES, 1)}
    days, file_types = [], []
    for record in map(records.records.json, range(len(records))):
        day = record.get("published") or record["captured"]
        days.append(date.fromisoformat(day[:10]).toordinal() if day else 0)
        file_types.append(codes.get(record.get("media_type"), 0))
    write_array(folder / "day.u32", days)
    write_array(folder / "file_type.u8", file_types)
    placements = records.placement_rows if isinstance(records, Pictures) else None
    write_array(
        folder / PLACED_ON, [placements.json(row)[0] for row in range(len(placements))] if placements else []
    )


class RecordFacts:
    """In each column, 0 means that it is not known."""

    def __init__(self, folder: Path) -> None:
        self.days = read_array(folder / "day.u32")
        self.file_types = read_array(folder / "file_type.u8")
        self.placed_on = read_array(folder / PLACED_ON)
        """Of pictures: the page of each placement."""
