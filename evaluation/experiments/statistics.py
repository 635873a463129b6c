"""Intervals and tests for scores on the same tasks. A score is from 0 to 1."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...runs.scoring.intervals import Z_95, Interval, is_binary, t_interval


class Paired(NamedTuple):
    difference: float
    interval: Interval
    p_value: float
    test: str


def paired(before: Sequence[float], after: Sequence[float]) -> Paired:
    """Of `after` less `before`, with a 95% interval."""
    from scipy import stats

    # Rounded, so that 2/3 - 1/3 equals 1/3 - 0.
    changes = np.subtract(after, before, dtype=float).round(12).tolist()
    gained, lost = sum(each > 0 for each in changes), sum(each < 0 for each in changes)
    sign_test = float(stats.binomtest(gained, gained + lost).pvalue) if gained + lost else 1.0
    difference = math.fsum(changes) / len(changes)
    if is_binary(before, after):
        return Paired(difference, _bonett_price(gained, lost, len(changes)), sign_test, "exact McNemar")
    if len(set(changes)) < 2:
        return Paired(difference, t_interval(changes, -1.0), sign_test, "sign")
    return Paired(
        difference, t_interval(changes, -1.0), float(stats.ttest_1samp(changes, 0).pvalue), "paired t"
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
