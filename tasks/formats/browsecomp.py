"""BrowseComp-VL's level files and pictures."""

import glob
import re
import tarfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ...common.errors import StillwebError
from ...corpus.readers.rows import text_field, unwrapped
from ...corpus.readers.streams import MAX_RECORD_BYTES
from .cells import texts

BROWSE_KINDS = ("browse", "browse-hard")
BROWSECOMP = "browsecomp-vl"


def from_browsecomp(row: dict[str, Any], path: Path) -> dict[str, Any]:
    """Its level files, and those that WebWatcher's runner takes."""
    if "answers" not in row or not {"image_path", "file_path"} & row.keys():
        return {}
    answers = texts({"answers": unwrapped(row["answers"])}, "answers")
    # SimpleVQA's file joins the right answers in one text.
    either = [part for each in answers if "<OR>" in each for part in each.split("<OR>")]
    return {
        "source": BROWSECOMP,
        "kind": BROWSE_KINDS[bool(re.search(r"(level|_v)[ _-]?2", path.name.lower()))],
        "answer": [*answers, *either],
        "image": text_field(row, "image_path", "file_path"),
    }


def last_name(path_or_url: str) -> str:
    return path_or_url.replace("\\", "/").rpartition("/")[2]


def packed_picture(name: str, folder: Path) -> Path | bytes:
    """BrowseComp-VL's pictures go by their last name, in `images/` or in the archives there."""
    last = last_name(name)
    # In some of its addresses the slashes are escaped, so a download may have either name.
    names = dict.fromkeys((last, last_name(unquote(last))))
    found = (path for each in names for path in sorted(folder.glob(f"images/**/{glob.escape(each)}")))
    for path in (folder / name, *found):
        if path.is_file():
            return path
    for archive in sorted(folder.glob("images/*.tar")):
        try:
            with tarfile.open(archive) as members:
                for member in (each for each in members if last_name(each.name) in names):
                    if member.isfile() and (file := members.extractfile(member)):
                        return file.read(MAX_RECORD_BYTES)
        except (tarfile.TarError, OSError) as error:
            raise StillwebError(f"cannot read {archive}: {error}") from error
    raise StillwebError(f"its picture {last} is not in {folder / 'images'}, or in a .tar file there.")
