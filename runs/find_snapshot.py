"""Find a run's snapshot again. The run holds no path of this machine, so the user's cache notes it."""

import os
from pathlib import Path

from ..common.canonical import digest
from ..common.errors import StillwebError
from ..common.files import cache_folder, write_atomically
from ..simulator.storage.manifest import Manifest
from ..simulator.storage.snapshot import is_built_in, locate

LIVE = "the live web"


def _note(snapshot_id: str) -> Path:
    return cache_folder("whereabouts") / digest(snapshot_id)


def remember_snapshot(snapshot: str | os.PathLike[str], snapshot_id: str) -> str:
    """Gives the name for the run to record."""
    if is_built_in(snapshot):
        return str(snapshot)
    folder = Path(snapshot).expanduser().resolve()
    write_atomically(_note(snapshot_id), bytes(folder))
    return folder.name


def find_snapshot(name: str, snapshot_id: str, run: Path) -> str | Path:
    if name == LIVE:
        raise StillwebError("This run used live tools. Build a snapshot from its capture, and run on that.")
    note = _note(snapshot_id)
    noted = [Path(os.fsdecode(note.read_bytes()))] if note.exists() else []
    for folder in (*noted, run.resolve().parent / name, Path(name)):
        try:
            if Manifest.read(locate(folder)).id == snapshot_id:
                return folder
        except StillwebError:
            continue
    if is_built_in(name):
        return name
    raise StillwebError(
        f"Cannot find the run's snapshot, {name} with the id {snapshot_id}. Give --snapshot FOLDER."
    )
