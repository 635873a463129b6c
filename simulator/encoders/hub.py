"""Find a model's files, on the Hugging Face hub or in a folder, and say which revision they are."""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...common.canonical import digest
from ...common.errors import StillwebError, Unavailable
from ...common.files import cache_folder, file_sha256, write_atomically
from ...corpus.words import cause_of

_MODEL_FILES = ("*.json", "*.safetensors", "*.txt", "*.model", "*.jinja")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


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
    if revision and note.exists() and weight_files(Path(note.read_text("utf-8"))):
        return note.read_text("utf-8"), revision
    found = str(snapshot_download(name, revision=revision, allow_patterns=list(_MODEL_FILES)))
    # Many models have weights in both formats, so the older is fetched only for a part without the newer.
    if older := [
        (config.parent / "pytorch_model*.bin").relative_to(found).as_posix()
        for config in sorted(Path(found).rglob("config.json"))
        if not (config.parent.name.endswith("_Pooling") or any(config.parent.glob("model*.safetensors")))
    ]:
        snapshot_download(name, revision=Path(found).name, allow_patterns=older)
    write_atomically(note, found.encode())
    return found, Path(found).name


def weight_files(folder: Path) -> list[Path]:
    """Those that transformers would load, or none if any is missing."""
    for name in ("model.safetensors", "pytorch_model.bin"):
        if (folder / name).is_file():
            return [folder / name]
        try:
            shards = set(json.loads((folder / f"{name}.index.json").read_bytes())["weight_map"].values())
            files = sorted(folder / shard for shard in shards)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            continue
        if all(path.is_file() for path in files):
            return files
    return []


def image_settings(model_folder: str) -> Any:
    folder = Path(model_folder)
    if (folder / "preprocessor_config.json").exists():
        return json.loads((folder / "preprocessor_config.json").read_bytes())
    return json.loads((folder / "processor_config.json").read_bytes())["image_processor"]


# These four read the hub client's folders themselves: it may not be installed, and may use the network.
def _hub_home() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expandvars(os.environ.get("HF_HOME") or f"{caches}/huggingface")).expanduser()


def hub_cache() -> Path:
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    return Path(os.path.expandvars(named)).expanduser() if named else _hub_home() / "hub"


def has_hub_token() -> bool:
    stored = Path(os.environ.get("HF_TOKEN_PATH") or _hub_home() / "token").expanduser()
    return any(map(os.environ.get, ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"))) or os.path.isfile(stored)  # noqa: PTH113


def downloaded_folder(name: str, revision: str | None) -> Path | None:
    """Where the hub's cache has all of a model's weights."""
    repository = hub_cache() / f"models--{name.replace('/', '--')}"
    try:
        folder = (
            repository / "snapshots" / (revision or (repository / "refs/main").read_text("utf-8").strip())
        )
        return folder if weight_files(folder) else None
    except OSError:
        return None


def is_hub_name(name: str) -> bool:
    return _HUB_NAME.fullmatch(name) is not None


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the libraries' failures into one clear error."""
    try:
        yield
    except StillwebError:
        raise
    except Exception as error:  # The hub client, transformers and torch share no error type.
        raise Unavailable(f"Cannot load the model {name}: {cause_of(error, 300)}") from error


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keep the libraries' chatter off the terminal, and explain their failures."""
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
        with explained(name):
            yield
    finally:
        chatter.set_verbosity(level)
        if had_bars:
            chatter.enable_progress_bar()
        if not downloads_shown:
            disable_progress_bars()
