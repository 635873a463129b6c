"""Small computations stored with their results, which show whether this machine gives the same bytes."""

import base64
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, WebPImagePlugin, features  # noqa: F401 - or Pillow loads every plugin to find it

from ...common.canonical import digest
from ...corpus.cache import WorkCache
from ...corpus.pictures import decode, pixel_hash, saved
from ...corpus.store import Corpus, Pages
from ...corpus.tables import Array, Table, read_array
from ...corpus.words import WORD, folded_words
from ..encoders.base import Encoder, Input, Role
from ..encoders.caching import encode_all
from ..ordering import best_first, page_of_results
from ..text.index import TextIndex
from ..text.snippets import snippets_for
from ..text.stemming import STEMMERS, stem_in
from ..text.terms import MAX_TERM
from ..vectors.index import VectorIndex
from ..versions import RESULTS_VERSIONS, Rules

Probe = dict[str, Any]
Encode = Callable[[str, Input, Role], Array]

QUICK_KINDS = ("decode", "resize", "tokenise", "stem", "spelling", "stem-language")
_SCRIPTS = "Straße İstanbul ǅungla ﬁn ｶﾀｶﾅ 서울은 東京都 Ελλάς МОСКВА́ ٱلْعَرَبِيَّة ½ Ⅷ naïve"
_ENGLISH = (
    "generously running universities organization emergency dying skies news added evening pasted "
    "biologist internationally communism capitals highest C++ U2 6,746 Peru's"
)
_SPELLINGS = "Hawaiʻi 1931² km² ١٩٥٢ १९४७ القـــاهرة الدورى ﻛﺘﺎﺏ"
_PAGES_A_LANGUAGE, _WORDS_A_LANGUAGE = 5, 60
_SENTENCE = "a red maple leaf on a white square"
_CODECS = {"JPEG": "jpg", "PNG": "zlib", "WEBP": "webp"}


def probe_picture() -> Image.Image:
    y, x = np.mgrid[:24, :32]
    return Image.fromarray(np.stack((x * 8, y * 10, (x * y * 7) % 256), axis=-1).astype(np.uint8))


def encoder_inputs(modality: str) -> dict[Role, Input]:
    return {"image": probe_picture(), "query": _SENTENCE} if modality == "image" else {"query": _SENTENCE}


def make_probes(folder: Path, encoders: Mapping[str, Encoder], work: WorkCache, version: int) -> list[Probe]:
    pages = Corpus.open(folder).pages
    titles = [pages.title(number) for number in range(len(pages))[:: max(len(pages) // 3, 1)]]
    questions: list[tuple[str, str, Any]] = [
        *(("decode", "pillow", _saved(name)) for name, codec in _CODECS.items() if features.check(codec)),
        ("resize", "pillow", [[224, 224], [7, 5]]),
        ("tokenise", "Python's unicodedata", _SCRIPTS),
        ("stem", "PyStemmer", _ENGLISH),
        *(_variant_questions(folder, pages) if RESULTS_VERSIONS[version].has_variants else ()),
        ("rank", "numpy", [*titles, _ENGLISH]),
        ("rank-vectors", "numpy", None),
        *(
            ("encode", "torch or the model's library", [key, role])
            for key in encoders
            for role in encoder_inputs(key)
        ),
    ]

    def encode(modality: str, item: Input, role: Role) -> Array:
        return next(encode_all(encoders[modality], [item], role, "exact", work, 1))

    return [
        {
            "kind": kind,
            "library": library,
            "input": given,
            "expected": answer(kind, given, folder, encode, version),
        }
        for kind, library, given in questions
    ]


def _variant_questions(folder: Path, pages: Pages) -> Iterator[tuple[str, str, Any]]:
    """Each stemmer in use is asked about the longest words of its first pages."""
    yield "spelling", "Python's unicodedata", _SPELLINGS
    languages = read_array(folder / "pages/language.u32")
    for code, language in enumerate(map(bytes.decode, Table(folder / "pages/language_names"))):
        if language in STEMMERS:
            numbers = np.flatnonzero(languages == code)[:_PAGES_A_LANGUAGE].tolist()
            texts = (f"{pages.title(number)} {pages.texts.text(number)[:5000]}" for number in numbers)
            words = {word[:MAX_TERM] for text in texts for word in WORD.findall(text)}
            longest = sorted(words, key=lambda word: (-len(word), word))[:_WORDS_A_LANGUAGE]
            yield "stem-language", "PyStemmer", [language, " ".join(longest)]


def _saved(format_name: str) -> str:
    return base64.b64encode(saved(probe_picture(), format_name)).decode()


def answer(kind: str, given: Any, folder: Path, encode: Encode, version: int) -> str:
    rules = RESULTS_VERSIONS[version]
    result: object
    if kind == "decode":
        result = pixel_hash(decode(base64.b64decode(given)))
    elif kind == "resize":
        filters = (Image.Resampling.BOX, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC)
        result = [pixel_hash(probe_picture().resize(tuple(size), each)) for size in given for each in filters]
    elif kind == "tokenise":
        result = folded_words(given)
    elif kind in ("stem", "spelling"):
        result = rules.terms_of(given)
    elif kind == "stem-language":
        result = [stem_in(given[0], word) for word in given[1].split()]
    elif kind == "rank":
        result = [_top_pages(folder, rules, query) for query in given]
    elif kind == "rank-vectors":
        index = VectorIndex(folder / "index/basic/whole", len(Corpus.open(folder).pictures))
        result = [
            [index.similarity(v).tolist(), index.closeness(v, 2**24).tolist()] for v in index.vectors[:1]
        ]
    else:
        modality, role = given
        result = encode(modality, encoder_inputs(modality)[role], role).tolist()
    return digest(result)[:16]


def _top_pages(folder: Path, rules: Rules, text: str) -> list[object]:
    pages, index, query = Corpus.open(folder).pages, TextIndex(folder / "index/text"), rules.parse_query(text)
    top = page_of_results(best_first(index.scores(query), pages.latest), 5, 0, None)
    cut = partial(snippets_for, rules.snippets_of, index, pages.texts, query)
    return [[record, score, *cut([record])] for record, score in top]
