"""Find a model's tokenizer, as the JSON of the `tokenizers` library."""

import gzip
from importlib.util import find_spec
from pathlib import Path

from tokenizers import (
    BertWordPieceTokenizer,
    Regex,
    Tokenizer,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)

from ....common.errors import require
from .published import NotCovered, settings_in

_CLIP_MERGES = 49152 - 256 - 2
_CLIP_PIECES = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"


def published_tokenizer(folder: Path) -> bytes:
    if (folder / "tokenizer.json").exists():
        return (folder / "tokenizer.json").read_bytes()
    config = settings_in(folder / "tokenizer_config.json")
    if not (folder / "vocab.txt").exists() or "BertTokenizer" not in config.get(
        "tokenizer_class", "BertTokenizer"
    ):
        raise NotCovered("a tokenizer that has no tokenizer.json")
    tokenizer = BertWordPieceTokenizer(
        str(folder / "vocab.txt"),
        lowercase=config.get("do_lower_case", True),
        strip_accents=config.get("strip_accents"),
    )
    return str(tokenizer.to_str()).encode()


def clip_tokenizer(folder: Path) -> bytes:
    """The folder's own, or else one made from the list of merges that comes with open_clip."""
    if (folder / "tokenizer.json").exists():
        return published_tokenizer(folder)
    require("models", f"{folder} has no tokenizer.json, so reading it the first time", "open_clip")
    package = find_spec("open_clip")
    assert package and package.origin
    listed = gzip.decompress(Path(package.origin).with_name("bpe_simple_vocab_16e6.txt.gz").read_bytes())
    merges = [(a, b) for a, b in map(str.split, listed.decode().split("\n")[1 : _CLIP_MERGES + 1])]
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    words = [*letters, *(each + "</w>" for each in letters), *map("".join, merges), "<start>", "<end>"]
    numbers = {word: number for number, word in enumerate(words)}
    tokenizer = Tokenizer(models.BPE(numbers, merges, end_of_word_suffix="</w>"))
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_CLIP_PIECES), "removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    ends = [(each, numbers[each]) for each in words[-2:]]
    tokenizer.post_processor = processors.TemplateProcessing("<start> $A <end>", special_tokens=ends)
    return str(tokenizer.to_str()).encode()
