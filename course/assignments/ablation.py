"""Assignment 5: an ablation study, with its statistics."""

from functools import cache
from random import Random
from statistics import fmean
from typing import Any

from ...agents.baselines.rule_based import RuleBased, Settings
from ...agents.models.tape import Tape
from ...evaluation.experiments.statistics import paired
from ...runs.player import NoModel, Player
from ...runs.records import RunHeader
from ...runs.scoring.intervals import wilson_interval
from ...simulator.web import under_conditions
from ...tasks.formats.reading import read_tasks
from ...tasks.generation.generate import generate_tasks
from ...tasks.matching.match import matches
from ..cases import Case, Part, Setting

_TASKS = 30


def _study(setting: Setting) -> Part:
    generate_tasks(setting.folder, "level1", _TASKS, setting.folder / "tasks.jsonl")
    tasks = read_tasks(setting.folder / "tasks.jsonl")

    @cache
    def trial(drift: float, seed: int) -> list[dict[str, Any]]:
        conditions = {"drift": drift, "seed": seed}
        web = under_conditions(setting.web, conditions)
        header: RunHeader = {"temperature": 0, "seed": 0, "conditions": conditions}
        player = Player(RuleBased(Settings()), web, NoModel(), Tape(), header, None, None)
        rows = [
            {
                "task": task.id,
                "correct": matches(episode["answer"], task.accepted),
                "solvable": episode["solvable"],
            }
            for task, episode in zip(tasks, map(player.play, tasks), strict=True)
        ]
        # Rows must be paired by task, not by place.
        return Random(f"{drift} {seed}").sample(rows, len(rows))

    def case(drift: float) -> Case:
        seeds = setting.chance.sample(range(1000), 2)
        rows = [row for seed in seeds for row in trial(drift, seed)]
        right_before = {row["task"] for row in trial(0, 0) if row["correct"]}
        expected = {
            "accuracy": fmean(row["correct"] for row in rows),
            "impossible": fmean(not row["solvable"] for row in rows),
            "lost": sorted(right_before - {row["task"] for row in rows if row["correct"]}),
        }
        return Case((drift, seeds), expected, f"drift {drift}, seeds {seeds}")

    return Part("study", 50, "study", [case(drift) for drift in (0.3, 0.6, 0.9)], {"trial": trial}, 6)


def parts(setting: Setting) -> list[Part]:
    chance = setting.chance
    counts = [(0, 10), (25, 25), *((chance.randint(1, 39), chance.randint(40, 400)) for _ in range(8))]
    intervals = [Case(each, list(wilson_interval(*each)), "{} of {}".format(*each)) for each in counts]
    tests = []
    for share in (0, 0.02, 0.05, 0.1, 0.1, 0.2, 0.2, 0.3):
        before = [chance.random() < 0.7 for _ in range(chance.randint(40, 200))]
        after = [each != (chance.random() < share) for each in before]
        tests.append(Case((before, after), paired(before, after).p_value, f"{len(before)} tasks"))
    return [Part("intervals", 20, "wilson", intervals), Part("test", 30, "mcnemar", tests), _study(setting)]
