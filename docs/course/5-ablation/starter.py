"""Assignment 5: an ablation study."""


def wilson(right: int, total: int) -> tuple[float, float]:
    """For now, the normal approximation, which fails near 0 and 1."""
    share = right / total
    spread = 1.959964 * (share * (1 - share) / total) ** 0.5
    return share - spread, share + spread


def mcnemar(before: list[bool], after: list[bool]) -> float:
    raise NotImplementedError


def study(lab, drift: float, seeds: list[int]) -> dict:
    """For now, one seed, and no baseline."""
    rows = lab.trial(drift, seeds[0])
    return {"accuracy": sum(row["correct"] for row in rows) / len(rows), "impossible": 0.0, "lost": []}
