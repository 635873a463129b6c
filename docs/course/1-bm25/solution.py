"""Assignment 1: a reference solution."""

import math
import re
from collections import Counter

K1, B = 1.2, 0.75


def tokenize(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def scores(documents: list[str], query: str) -> list[float]:
    counts = [Counter(tokenize(document)) for document in documents]
    containing = Counter(term for each in counts for term in each)
    mean_length = sum(each.total() for each in counts) / len(counts)

    def weight(term: str, own: Counter[str]) -> float:
        idf = math.log(1 + (len(counts) - containing[term] + 0.5) / (containing[term] + 0.5))
        return idf * own[term] * (K1 + 1) / (own[term] + K1 * (1 - B + B * own.total() / mean_length))

    return [sum(weight(term, own) for term in tokenize(query)) for own in counts]


def rank(documents: list[str], query: str, k: int) -> list[int]:
    scored = [(-round(score, 9), place) for place, score in enumerate(scores(documents, query)) if score]
    return [place for _, place in sorted(scored)[:k]]
