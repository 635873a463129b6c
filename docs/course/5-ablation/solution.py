"""Assignment 5: a reference solution."""

import math

Z = 1.959964


def wilson(right: int, total: int) -> tuple[float, float]:
    share, pull = right / total, Z**2 / total
    spread = Z * math.sqrt(share * (1 - share) / total + pull / (4 * total))
    return (share + pull / 2 - spread) / (1 + pull), (share + pull / 2 + spread) / (1 + pull)


def mcnemar(before: list[bool], after: list[bool]) -> float:
    changes = [new for old, new in zip(before, after, strict=True) if old != new]
    rarer = min(changes.count(True), changes.count(False))
    return min(2 * sum(math.comb(len(changes), each) for each in range(rarer + 1)) / 2 ** len(changes), 1.0)


def study(lab, drift: float, seeds: list[int]) -> dict:
    right_before = {row["task"] for row in lab.trial(0, 0) if row["correct"]}
    rows = [row for seed in seeds for row in lab.trial(drift, seed)]
    return {
        "accuracy": sum(row["correct"] for row in rows) / len(rows),
        "impossible": sum(not row["solvable"] for row in rows) / len(rows),
        "lost": sorted(right_before - {row["task"] for row in rows if row["correct"]}),
    }
