"""Intervals and tests for scores on the same tasks. A score is from 0 to 1."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..scoring import Z_95, wilson_interval

Interval = tuple[float, float]


class Paired(NamedTuple):
    difference: float
    interval: Interval
    p_value: float
    test: str


def _is_binary(*samples: Sequence[float]) -> bool:
    return all(score in (0, 1) for sample in samples for score in sample)


def _t_interval(values: Sequence[float], low: float) -> Interval:
    from scipy import stats

    if len(set(values)) < 2:
        # No spread to go by: allow for as many unlike tasks as could have been missed.
        unseen = 1 - 0.025 ** (1 / len(values))
        return values[0] + (low - values[0]) * unseen, values[0] + (1 - values[0]) * unseen
    bounds = stats.ttest_1samp(values, 0).confidence_interval()
    return max(float(bounds.low), low), min(float(bounds.high), 1.0)


def mean_interval(scores: Sequence[float]) -> Interval:
    return (
        wilson_interval(round(sum(scores)), len(scores)) if _is_binary(scores) else _t_interval(scores, 0.0)
    )


def paired(before: Sequence[float], after: Sequence[float]) -> Paired:
    """Of `after` less `before`, with a 95% interval."""
    from scipy import stats

    # Rounded, so that 2/3 - 1/3 equals 1/3 - 0.
    changes = np.subtract(after, before, dtype=float).round(12).tolist()
    gained, lost = sum(each > 0 for each in changes), sum(each < 0 for each in changes)
    sign_test = float(stats.binomtest(gained, gained + lost).pvalue) if gained + lost else 1.0
    difference = math.fsum(changes) / len(changes)
    if _is_binary(before, after):
        return Paired(difference, _bonett_price(gained, lost, len(changes)), sign_test, "exact McNemar")
    if len(set(changes)) < 2:
        return Paired(difference, _t_interval(changes, -1.0), sign_test, "sign")
    return Paired(
        difference, _t_interval(changes, -1.0), float(stats.ttest_1samp(changes, 0).pvalue), "paired t"
    )


def _bonett_price(gained: int, lost: int, total: int) -> Interval:
    """Bonett and Price (2012): Wald's interval, after adding one task that flips each way."""
    up, down = (gained + 1) / (total + 2), (lost + 1) / (total + 2)
    spread = Z_95 * math.sqrt((up + down - (up - down) ** 2) / (total + 2))
    return max(up - down - spread, -1.0), min(up - down + spread, 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted for making all these comparisons at once."""
    adjusted, highest = list(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[place] = highest = max(highest, min(p_values[place] * (len(p_values) - rank), 1.0))
    return adjusted
