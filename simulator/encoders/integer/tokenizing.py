"""Keep a tokenizer in a folder, and turn text into the numbers of its tokens.

SigLIP 2's tokenizer takes over a second and 400 MB to load. But byte-pair merging only ever makes pieces
of the text at hand, so its pieces stay in a mapped table, and each text gets a tokenizer of just its own.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from ....corpus.tables import Table, write_table

_MANY_PIECES = 100_000


def write_tokenizer(folder: Path, published: bytes) -> None:
    whole = json.loads(published)
    model, entries = whole["model"], {}
    if _can_be_cut(whole):
        merges = defaultdict(list)
        for rank, pair in enumerate(model["merges"]):
            left, right = pair.split(" ") if isinstance(pair, str) else pair
            merges[left + right].append((rank, left, right))
        entries = {piece.encode(): (number, merges[piece]) for piece, number in model["vocab"].items()}
        # These stand for what a text does not spell out.
        always = {model["unk_token"], *(each["content"] for each in whole["added_tokens"])}
        model["vocab"] = {k: v for k, v in model["vocab"].items() if k in always or k.startswith("<0x")}
        model["merges"] = []
    write_table(folder / "pieces", pieces := sorted(entries))
    write_table(folder / "entries", (json.dumps(entries[each]).encode() for each in pieces))
    (folder / "tokenizer.json").write_text(json.dumps(whole), "utf-8")


def _can_be_cut(tokenizer: dict[str, Any]) -> bool:
    """Only where nothing but a plain replacement comes between a text and its pieces."""
    model = tokenizer["model"]
    stages = [(tokenizer[each] or {}).get("type") for each in ("model", "normalizer", "pre_tokenizer")]
    is_plain = not (model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"))
    return stages == ["BPE", "Replace", "Split"] and is_plain and len(model["vocab"]) >= _MANY_PIECES


class Tokenizing:
    def __init__(self, folder: Path, length: int, pad_token: str) -> None:
        self._length, self._pad_token = length, pad_token
        self._pieces, self._entries = Table(folder / "pieces"), Table(folder / "entries")
        self._stored = (folder / "tokenizer.json").read_text("utf-8")
        self._tokenizer = self._made(self._stored)

    def __call__(self, text: str) -> list[int]:
        return list((self._cut_for(text) if len(self._pieces) else self._tokenizer).encode(text).ids)

    def pieces(self) -> list[str]:
        return sorted(self._tokenizer.get_vocab())

    def _made(self, stored: str) -> Any:
        tokenizer: Any = Tokenizer.from_str(stored)
        tokenizer.encode_special_tokens = True  # "[SEP]" in a query is text like any other.
        tokenizer.enable_truncation(self._length)
        tokenizer.no_padding()
        if pad := self._pad_token:
            tokenizer.enable_padding(length=self._length, pad_id=tokenizer.token_to_id(pad), pad_token=pad)
        return tokenizer

    def _cut_for(self, text: str) -> Any:
        cut, merges = json.loads(self._stored), []
        for row in set(self._rows_in(self._tokenizer.normalizer.normalize_str(text))):
            cut["model"]["vocab"][self._pieces.text(row)], own_merges = self._entries.json(row)
            merges += own_merges
        cut["model"]["merges"] = [pair for _, *pair in sorted(merges)]
        return self._made(json.dumps(cut))

    def _rows_in(self, text: str) -> Iterator[int]:
        for start in range(len(text)):
            for end in range(start + 1, len(text) + 1):
                if not (rows := self._pieces.starting_with(piece := text[start:end].encode())):
                    break
                if self._pieces[rows[0]] == piece:
                    yield rows[0]
