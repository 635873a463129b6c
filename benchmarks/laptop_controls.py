"""What the laptop agents' scores on the atlas are worth: reworded questions, constant answers, no model.

python benchmarks/laptop_controls.py [level1] [ground] [segment] [vqa]

The tasks are those of levels.sh and pixel_searcher.py. Run it again to resume.
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
from rewording import FORMS, form_at, reworded
from shared_data import workspace

from stillweb.agents.models.responses import Response
from stillweb.common.files import write_rows
from stillweb.evaluation import RunSettings, generate_tasks, run
from stillweb.runs.agents import choose_agent
from stillweb.runs.scoring.overlap import ENOUGH_IOU
from stillweb.runs.scoring.scores import wilson_interval
from stillweb.tasks.formats.reading import read_tasks, scene_picture

FOLDER = workspace("laptop-controls")
COUNTS = {"level1": 30, "ground": 50, "segment": 50, "vqa": 50}
BOX_GRID_PIXELS = 10


class FirstChoice:
    """Stands in for the VLM. It takes the first choice, and has nothing to say where there are none."""

    def __init__(self, model):
        self._model = model

    def ask(self, prompt, images=(), *, choices=None, **limits):
        return choices[0] if choices else "unknown"

    def reply(self, prompt, images=(), **limits):
        return Response.written("unknown")

    def __getattr__(self, name):
        return getattr(self._model, name)


def first_choice_interlv(question, web, model):
    return choose_agent("interlv", {}, "laptop").agent(question, web, FirstChoice(model))


def first_choice_pixel_searcher(question, web, model):
    return choose_agent("pixel-searcher", {}, "laptop").agent(question, web, FirstChoice(model))


def share(outcomes):
    right, total = sum(outcomes), len(outcomes)
    low, high = wilson_interval(right, total)
    return f"{right} of {total}, {right / total:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def generated(kind):
    generate_tasks("atlas", kind, COUNTS[kind], FOLDER / f"{kind}.jsonl", seed=1)
    return read_tasks(FOLDER / f"{kind}.jsonl")


def in_other_words(tasks):
    return [replace(task, question=reworded(task, place)) for place, task in enumerate(tasks)]


def without_scenes(tasks):
    """Pixel-Searcher answers these with the entity's name, so they need no SAM."""
    return [replace(task, kind="naming", scene=None, images=()) for task in tasks]


def measure(name, tasks, agent, reuse=None):
    """Play the tasks with the laptop VLM or, if the agent is a function, with no model."""
    task_file = FOLDER / f"{name}.tasks.jsonl"
    write_rows(task_file, (task.row() for task in tasks))
    if callable(agent):
        settings = RunSettings(agent=f"laptop_controls:{agent.__name__}", model="none")
    else:
        settings = RunSettings(agent=agent, profile="laptop", threads=1, reuse=reuse and FOLDER / reuse)
    result = run("atlas", task_file, FOLDER / name, settings)
    marks = result.scores.marks
    figures = {metric: round(value, 3) for metric, value in result.metrics.items()}
    print(f"{name}: {share([mark.correct for mark in marks])}; {figures}; {len(result.failed)} failed")
    if tasks[0].kind == "level1":
        print(f"  Recall@5: {share([bool(mark.retrieved) for mark in marks])}")
    for form in FORMS if "reworded" in name else ():
        outcomes = [mark.correct for place, mark in enumerate(marks) if form_at(place) is form]
        print(f"  {form.__name__}: {share(outcomes)}")


def print_commonest(answers):
    commonest = Counter(answers).most_common(1)[0][0]
    print(f"always {commonest}: {share([answer == commonest for answer in answers])}")


def print_best_fixed_box(tasks):
    """Try every box with its corners on a grid. The most hits win, and then the highest mean IoU."""
    (size,) = {scene_picture(task, FOLDER).size for task in tasks}
    truths = np.array([task.scene.targets[0].box for task in tasks])

    def spans(axis):
        """Each span along the axis, its length, and how much of it each true box shares."""
        ends = np.array(list(combinations(range(0, size[axis] + 1, BOX_GRID_PIXELS), 2)))
        shared = np.minimum(ends[:, 1:], truths[:, axis + 2]) - np.maximum(ends[:, :1], truths[:, axis])
        return ends, ends[:, 1:] - ends[:, :1], shared.clip(0)

    areas = (truths[:, 2:] - truths[:, :2]).prod(axis=1)
    vertical, heights, shared_heights = spans(1)
    contenders = []
    for (left, right), width, shared_widths in zip(*spans(0), strict=True):
        shared = shared_widths * shared_heights
        ious = shared / (width * heights + areas - shared)
        best = np.argmax((ious >= ENOUGH_IOU).sum(axis=1) + ious.mean(axis=1))
        contenders.append((np.array([left, vertical[best, 0], right, vertical[best, 1]]), ious[best].copy()))
    box, ious = max(contenders, key=lambda each: (each[1] >= ENOUGH_IOU).sum() + each[1].mean())
    print(f"always the box {box.tolist()}: {share(ious >= ENOUGH_IOU)}; mean IoU {ious.mean():.3f}")


def level1():
    tasks = generated("level1")
    print_commonest([task.answer for task in tasks])
    measure("level1-reworded", in_other_words(tasks), "interlv")
    # The stand-in cannot name a colour, so only its Recall@5 means anything.
    measure("level1-first-choice", tasks, first_choice_interlv)
    measure("level1-reworded-first-choice", in_other_words(tasks), first_choice_interlv)
    measure("level1-reworded-direct", in_other_words(tasks), "direct")


def ground():
    tasks = generated("ground")
    print_best_fixed_box(tasks)
    for name, questions in (("naming", tasks), ("naming-reworded", in_other_words(tasks))):
        measure(name, without_scenes(questions), "pixel-searcher")
        measure(f"{name}-first-choice", without_scenes(questions), first_choice_pixel_searcher)
    measure("ground-reworded", in_other_words(tasks), "pixel-searcher", reuse="naming-reworded")


def segment():
    # It asks the same questions as grounding, so after that only its masks cost time.
    earlier = "ground-reworded" if (FOLDER / "ground-reworded").exists() else None
    measure("segment-reworded", in_other_words(generated("segment")), "pixel-searcher", reuse=earlier)


def vqa():
    """Its wrong options have no gold evidence, so it cannot be reworded."""
    tasks = generated("vqa")
    print_commonest([f"option {task.scene.answer_index + 1}" for task in tasks])
    measure("vqa-first-choice", tasks, first_choice_pixel_searcher)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (level1, ground, segment, vqa)}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        parts[name]()
