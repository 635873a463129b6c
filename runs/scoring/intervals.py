"""How sure a score is. A task's score is from 0 to 1."""

import math
from collections.abc import Sequence

Z_95 = 1.959963984540054
Interval = tuple[float, float]


def wilson_interval(right: int, total: int) -> Interval:
    centre = right + Z_95**2 / 2
    spread = Z_95 * math.sqrt(right * (total - right) / total + Z_95**2 / 4)
    return max((centre - spread) / (total + Z_95**2), 0.0), min((centre + spread) / (total + Z_95**2), 1.0)


def is_binary(*samples: Sequence[float]) -> bool:
    return all(score in (0, 1) for sample in samples for score in sample)


def t_interval(values: Sequence[float], low: float) -> Interval:
    from scipy import stats

    if len(set(values)) < 2:
        # No spread to go by: allow for as many unlike tasks as could have been missed.
        unseen = 1 - 0.025 ** (1 / len(values))
        return values[0] + (low - values[0]) * unseen, values[0] + (1 - values[0]) * unseen
    bounds = stats.ttest_1samp(values, 0).confidence_interval()
    return max(float(bounds.low), low), min(float(bounds.high), 1.0)


def mean_interval(scores: Sequence[float]) -> Interval:
    return wilson_interval(round(sum(scores)), len(scores)) if is_binary(scores) else t_interval(scores, 0.0)


def pass_at(k: int, samples: Sequence[bool]) -> float:
    """The chance that k of a task's samples, drawn without replacement, hold a right one."""
    return 1 - math.comb(len(samples) - sum(samples), k) / math.comb(len(samples), k)
