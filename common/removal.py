"""Remove folders whose files may still be mapped into memory, which Windows refuses to delete."""

import gc
import shutil
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import StillwebError

MAPPING_LOCKS_FILES = sys.platform == "win32"


def unmap_unused() -> None:
    """Only where it matters: beside torch, a collection takes half a second."""
    if MAPPING_LOCKS_FILES:
        gc.collect()


@contextmanager
def unmapping() -> Iterator[None]:
    """Decorates a function that opens a snapshot for itself, so that its caller can delete the snapshot."""
    yield
    unmap_unused()


def remove_folder(folder: Path, failure: BaseException | None = None) -> None:
    """What is still in use stays. `failure` is the error that ended the work in the folder."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        _release_frames(failure)
        unmap_unused()
        shutil.rmtree(folder, ignore_errors=True)


def clear_remains(folder: Path) -> None:
    """Emptying the cache while one of its snapshots is open leaves just the mapped files."""
    remove_folder(folder)
    if folder.exists():
        raise StillwebError(
            f"Cannot remove {folder}, which is part of a deleted snapshot. Close what still has it open."
        )


@contextmanager
def removing(folder: Path) -> Iterator[Path]:
    """The folder is removed afterwards, however the work ends."""
    try:
        yield folder
    except BaseException as failure:
        remove_folder(folder, failure)
        raise
    remove_folder(folder)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that may hold a snapshot."""
    with (
        tempfile.TemporaryDirectory(prefix="stillweb-", ignore_cleanup_errors=True) as name,
        removing(Path(name).resolve()) as folder,
    ):
        yield folder


def _release_frames(error: BaseException | None) -> None:
    """A traceback keeps every frame's arrays mapped. Its text stays with the error, as a note."""
    if error is None or (trace := error.__traceback__) is None:
        return
    error.add_note("It was raised here:\n" + "".join(traceback.format_tb(trace)).rstrip())
    error.__traceback__ = None
    # Each `with` that the error is leaving holds a part of the traceback, so every link is cut.
    while trace is not None:
        trace.tb_next, trace = None, trace.tb_next
    _release_frames(error.__cause__)
    _release_frames(error.__context__)
