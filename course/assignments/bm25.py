"""Assignment 1: BM25 ranking."""

import math
from itertools import groupby

from ...snapshots.fiction.cast import CLUB, TOWN
from ...snapshots.fiction.sites import url_of
from ..cases import Case, Part, Setting

_K1, _B = 1.2, 0.75


def _terms(text: str) -> list[str]:
    return ["".join(run) for is_word, run in groupby(text.lower(), str.isalnum) if is_word]


def _scores(documents: list[str], query: str) -> list[float]:
    texts = list(map(_terms, documents))
    mean_length = sum(map(len, texts)) / len(texts)
    scores = [0.0] * len(texts)
    for term in _terms(query):
        idf = math.log((len(texts) + 1) / (sum(term in text for text in texts) + 0.5))
        for place, text in enumerate(texts):
            count = text.count(term)
            scores[place] += idf * count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * len(text) / mean_length))
    return scores


def parts(setting: Setting) -> list[Part]:
    beings = setting.draw(20, TOWN, CLUB)
    sites = ("encyclopedia", "enciclopedia", "registry")
    documents = [setting.web.read(url_of(site, each)).text for each in beings for site in sites]
    documents += documents[:6]  # Copies tie.
    forms = ("{}", "Who is the coach of {}?", "{} borders, BORDERS", "alcaldía de {}", "{} zzz population")
    queries = [form.format(each.name) for each, form in zip(beings, forms * 2, strict=False)]

    def ranked(query: str, k: int) -> Case:
        scores = _scores(documents, query)
        order = sorted(range(len(scores)), key=lambda place: (-round(scores[place], 9), place))
        return Case((documents, query, k), [each for each in order if scores[each]][:k], f"{query!r}, k={k}")

    return [
        Part(
            "terms",
            20,
            "tokenize",
            [Case((text,), _terms(text), repr(text[:60] + "...")) for text in documents[:9]],
        ),
        Part("scores", 50, "scores", [Case((documents, q), _scores(documents, q), repr(q)) for q in queries]),
        Part("ranking", 30, "rank", list(map(ranked, queries, (50, 3, 10) * 4))),
    ]
