"""Find a model's files, on the Hugging Face hub or in a folder, and say which revision they are."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..corpus.canonical import digest
from ..corpus.errors import StillwebError, Unavailable
from ..corpus.files import cache_folder, file_sha256, write_atomically
from ..corpus.words import cause_of

_MODEL_FILES = ("*.json", "*.safetensors", "*.txt", "*.model", "*.jinja")


def model_name(name: str) -> str:
    """A folder's name must not depend on the working directory."""
    folder = Path(name).expanduser()
    return folder.resolve().as_posix() if folder.is_dir() else name


def fetch(name: str, revision: str | None) -> tuple[str, str]:
    """The folder and the revision. A pinned revision that is already here needs no network."""
    folder = Path(name)
    if folder.is_dir():
        files = sorted(path for pattern in (*_MODEL_FILES, "*.bin") for path in folder.rglob(pattern))
        return name, digest({path.relative_to(folder).as_posix(): file_sha256(path) for path in files})
    if folder.is_absolute():
        raise Unavailable(f"There is no model folder {name}.")
    from huggingface_hub import snapshot_download

    # The hub's cache cannot tell offline whether a download was finished, so we note that ourselves.
    note = cache_folder("models") / digest([name, revision])
    if revision and note.exists() and any(Path(note.read_text("utf-8")).glob("*.safetensors")):
        return note.read_text("utf-8"), revision
    found = str(snapshot_download(name, revision=revision, allow_patterns=list(_MODEL_FILES)))
    write_atomically(note, found.encode())
    return found, Path(found).name


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keep the libraries' chatter off the terminal, and turn their failures into one clear error."""
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )
    from transformers.utils import logging as chatter

    level, had_bars = chatter.get_verbosity(), chatter.is_progress_bar_enabled()
    downloads_shown = not are_progress_bars_disabled()
    chatter.set_verbosity(logging.ERROR)
    chatter.disable_progress_bar()
    if downloads_shown:
        enable_progress_bars()
    try:
        yield
    except StillwebError:
        raise
    except Exception as error:  # The hub client, transformers and torch share no error type.
        raise Unavailable(f"Cannot load the model {name}: {cause_of(error, 300)}") from error
    finally:
        chatter.set_verbosity(level)
        if had_bars:
            chatter.enable_progress_bar()
        if not downloads_shown:
            disable_progress_bars()
