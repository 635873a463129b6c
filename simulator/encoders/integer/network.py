"""An integer encoder, from its name to its vectors."""

from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image

from ....common.errors import StillwebError
from ....corpus.tables import Array
from ....corpus.words import WORD
from ..base import Input, Modality, Role
from ..hub import fetch
from ..names import INT8_PREFIX, OPEN_CLIP_PREFIX, files_of, source_revision
from . import rules
from .engines import engine
from .model import Model, cached
from .reference import Reference
from .tokenizing import Tokenizing


class IntegerNetwork:
    def __init__(self, name: str, revision: str | None, modality: Modality) -> None:
        is_open_clip = name.startswith(INT8_PREFIX + OPEN_CLIP_PREFIX)
        family = "sentences" if modality == "text" else "open_clip" if is_open_clip else "transformers"
        source = source_revision(revision)
        fetched = cache(partial(fetch, files_of(name), source))
        # A revision on the hub never changes, so its rounded weights need none of the publisher's files.
        if source is None or Path(files_of(name)).is_dir():
            _, source = fetched()
        found = cached([family, source], lambda: _converted(name, fetched()[0], family))
        self.revision, self._model, self._engine = f"{found.hash}@{source}", found.model, engine()
        length = len(found.model.text.positions)
        self._tokenizing = Tokenizing(found.folder, length, found.model.wording.pad_token)

    def embed(self, inputs: Sequence[Input], role: Role) -> Array:
        """Whole numbers, so that even a vector's length is exact."""
        if role == "image":
            assert self._model.image
            tower, given = self._model.image, self._patches(cast(Sequence[Image.Image], inputs))
        else:
            tower, given = self._model.text, [self._tokens(cast(str, each), role) for each in inputs]
        pooled = np.stack([_pooled(each, tower.pooling) for each in self._engine(tower, given)])
        return np.asarray(Reference().whole(pooled, rules.FINE_LEVELS)[0])

    def whole_words(self) -> list[str]:
        """The words that a WordPiece tokenizer does not cut."""
        return [piece for piece in self._tokenizing.pieces() if WORD.fullmatch(piece)]

    def _patches(self, pictures: Sequence[Image.Image]) -> list[Array]:
        assert self._model.preprocessing
        pixels, side = self._model.preprocessing.batch(pictures).astype(np.float32), self._model.patch_size
        count, colours, rows, columns = *pixels.shape[:2], pixels.shape[2] // side, pixels.shape[3] // side
        grid = pixels[..., : rows * side, : columns * side].reshape(count, colours, rows, side, columns, side)
        return list(grid.transpose(0, 2, 4, 1, 3, 5).reshape(count, rows * columns, -1))

    def _tokens(self, text: str, role: Role) -> Array:
        wording = self._model.wording
        text = (wording.query_prompt if role == "query" else wording.document_prompt) + text
        if wording.lower_case:
            # Only letters that every release of Python knows.
            text = WORD.sub(lambda word: word[0].lower(), text)
        return np.array(self._tokenizing(text) or [0])


def _converted(name: str, folder: str, family: str) -> tuple[Model, bytes]:
    from .published import NotCovered

    try:
        converted: tuple[Model, bytes] = import_module(f".from_{family}", __package__).convert(Path(folder))
    except NotCovered as lack:
        raise StillwebError(
            f"The integer encoders do not cover {lack}, which {name} needs. To run it in float64, name it "
            f"{name.removeprefix(INT8_PREFIX)}, and install the 'models' extra."
        ) from None
    return converted


def _pooled(states: Array, pooling: str) -> Array:
    """Up to its length, which is lost anyway."""
    if pooling != "mean":
        return np.asarray(states.max(axis=0))
    whole, _ = Reference().whole(states.ravel(), rules.FINE_LEVELS)
    return np.asarray(whole.reshape(states.shape).sum(axis=0, dtype=np.float64), np.float32)
