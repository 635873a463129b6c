"""A model whose weights have been rounded, and its place in the cache, from which it is mapped."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, is_dataclass
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock

from ....common.canonical import digest
from ....common.files import cache_folder, write_json
from ....corpus.tables import Array, read_array
from ..preprocess import Preprocessing
from .layers import Block, Linear, Norm, Patches, Tower
from .tokenizing import write_tokenizer

_LAYOUT, _ALIGNMENT = 1, 64


@dataclass(frozen=True)
class Wording:
    """What is done to a text around its tokenizer."""

    lower_case: bool
    pad_token: str = ""
    """If there is one, every text is padded to the tower's full length."""
    query_prompt: str = ""
    document_prompt: str = ""


@dataclass(frozen=True, eq=False)
class Model:
    text: Tower
    wording: Wording
    image: Tower | None = None
    preprocessing: Preprocessing | None = None
    patch_size: int = 0


@dataclass(frozen=True)
class Cached:
    model: Model
    hash: str
    """Of the rounded weights and the settings. It is the same on every machine."""
    folder: Path


_PARTS = {
    each.__name__: each for each in (Model, Wording, Preprocessing, Tower, Patches, Block, Linear, Norm)
}


def cached(key: object, convert: Callable[[], tuple[Model, bytes]]) -> Cached:
    """`convert` gives the model and its tokenizer's JSON. It is called if the cache lacks them."""
    folder = cache_folder(f"int8/{digest([_LAYOUT, key])[:32]}")
    if found := _read(folder):
        return found
    with FileLock(cache_folder("locks") / folder.name):
        if not _read(folder):
            _write(folder, *convert())
    found = _read(folder)
    assert found
    return found


def _read(folder: Path) -> Cached | None:
    try:
        stored = json.loads((folder / "model.json").read_bytes())
        if any((folder / name).stat().st_size != size for name, size in stored["sizes"].items()):
            return None
    except (OSError, ValueError):
        return None
    model = _thawed(stored["model"], read_array(folder / "weights.u8"))
    return Cached(model, stored["hash"], folder)


def _write(folder: Path, model: Model, tokenizer: bytes) -> None:
    shutil.rmtree(folder)  # Not overwritten, as another process may have the files mapped.
    folder.mkdir(exist_ok=True)
    with (folder / "weights.u8").open("w+b") as file:
        tree = _frozen(model, file)
        file.seek(0)
        weights = hashlib.file_digest(file, "sha256").hexdigest()
    write_tokenizer(folder, tokenizer)
    sizes = {each.name: each.stat().st_size for each in folder.iterdir()}
    write_json(folder / "model.json", {"model": tree, "hash": digest([weights, tree])[:32], "sizes": sizes})


def _frozen(value: Any, file: BinaryIO) -> Any:
    if isinstance(value, np.ndarray):
        file.write(bytes(-file.tell() % _ALIGNMENT))
        place = {"start": file.tell(), "type": value.dtype.name, "shape": value.shape}
        file.write(np.ascontiguousarray(value).data)
        return place
    if is_dataclass(value):
        # Defaults are left out, so that a new field does not change the hash of a model that lacks it.
        given = {
            each.name: getattr(value, each.name) for each in fields(value) if not _is_default(value, each)
        }
        return {"part": type(value).__name__} | {name: _frozen(given[name], file) for name in sorted(given)}
    return [_frozen(each, file) for each in value] if isinstance(value, tuple | list) else value


def _is_default(part: object, field: Any) -> bool:
    value = getattr(part, field.name)
    return field.default is not MISSING and not isinstance(value, np.ndarray) and value == field.default


def _thawed(value: Any, weights: Array) -> Any:
    if isinstance(value, list):
        return tuple(_thawed(each, weights) for each in value)
    if not isinstance(value, dict):
        return value
    if "part" in value:
        return _PARTS[value["part"]](**{k: _thawed(v, weights) for k, v in value.items() if k != "part"})
    return np.frombuffer(weights, value["type"], prod(value["shape"]), value["start"]).reshape(value["shape"])
