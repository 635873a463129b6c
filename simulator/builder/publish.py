"""Put a finished snapshot in place, so that a kill at any point leaves the old one or none."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...common.errors import StillwebError
from ...common.files import sole_writer, unmap_unused
from ..storage.manifest import MANIFEST, Manifest


def stored_files(folder: Path) -> dict[str, Path]:
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return dict(sorted((path.relative_to(folder).as_posix(), path) for path in paths))


@contextmanager
def drafting(out: Path) -> Iterator[tuple[Path, Path]]:
    """Give a folder to write the snapshot in, and one for scratch files. Publish the first on success."""
    out = out.resolve()
    workshop, retired = (out.with_name(f".{out.name}.{state}") for state in ("building", "retired"))
    with sole_writer(out, f"Another build is writing {out}."), ExitStack() as stack:
        stack.callback(shutil.rmtree, workshop, ignore_errors=True)
        if retired.exists() and not out.exists():
            retired.rename(out)  # An earlier build was killed between its two renames.
        _check_replaceable(out)
        for leftover in (workshop, retired):
            shutil.rmtree(leftover, ignore_errors=True)
        draft = workshop / "snapshot"
        draft.mkdir(parents=True)
        yield draft, workshop
        unmap_unused()
        for path in stored_files(draft).values():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        _check_replaceable(out)
        if out.exists():
            out.rename(retired)
        draft.rename(out)
        # Out of `retired` first: half of a snapshot must never be taken for the old one.
        if retired.exists():
            retired.rename(workshop / "retired")


def _check_replaceable(out: Path) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise StillwebError(f"{out} is a file. A snapshot needs a folder of its own.")
    if out == Path.cwd().resolve():
        raise StillwebError("A snapshot cannot replace the working directory. Name a folder inside it.")
    try:
        ours = {MANIFEST, *Manifest.read(out).files}
    except StillwebError:
        ours = set()
    for path in sorted(out.rglob("*")):
        name = path.relative_to(out).as_posix()
        if not path.is_dir() and name not in ours and path.name != ".DS_Store":
            raise StillwebError(
                f"{out} holds {name}, which is not part of a readable snapshot and would be lost. "
                "Move it, or choose another folder."
            )
