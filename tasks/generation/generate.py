"""`generate_tasks`: draw drafts until enough have passed the filters."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

from ...agents import Model, Web
from ...agents.episode import GROUND, SCENE_KINDS, SEGMENT
from ...common.errors import StillwebError, check_count, unknown
from ...common.files import write_rows
from ...common.progress import progress
from ..task import BROWSE_KINDS, Task, read_tasks
from .assistance import label_picture, rephrased
from .browse_drafts import BrowseDrafter, set_picture
from .coco import Photographs
from .dated_drafts import DATED, DatedDrafter, terms_of_office
from .drafts import Draft, Drafter
from .filters import FILTERS, Filters, Rejected
from .scene_drafts import SceneDrafter, set_scene
from .stages import Collages
from .survey import Profile, Survey

KINDS = ("level1", "level2", "level3", "branch", *SCENE_KINDS, DATED, *BROWSE_KINDS)
_DRAWS_WITHOUT_A_TASK = 20_000


@dataclass(frozen=True)
class TaskReport:
    kind: str
    tasks: int
    rejected: dict[str, int]
    """How many drafts each filter rejected."""
    rephrased: int
    shortfall: str | None
    """Why there are fewer tasks than were asked for."""


def generate_tasks(
    snapshot: str | os.PathLike[str],
    kind: str,
    count: int,
    out: str | os.PathLike[str],
    *,
    seed: int = 0,
    closed_book: Model | None = None,
    rephraser: Model | None = None,
    labeller: Model | None = None,
    scenes: str | os.PathLike[str] | None = None,
) -> TaskReport:
    """Write up to `count` tasks to `out`. Without the models, a seed gives the same bytes everywhere.

    `scenes` is a COCO file; without one, scenes are composed. Their pictures go in `scenes/` beside `out`.
    """
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    check_count("The number of tasks", count, 1)
    if scenes is not None and kind not in SCENE_KINDS:
        raise StillwebError(f"A {kind} task has no scene. These kinds have: {', '.join(SCENE_KINDS)}.")
    _check_replaceable(Path(out))
    web = Web.open(snapshot, image_ranker="basic")
    survey = Survey(web, partial(label_picture, labeller) if labeller else None)
    if lack := _what_is_lacking(survey, kind, has_scenes=scenes is not None):
        raise StillwebError(f"This snapshot cannot supply {kind} tasks: it lacks {lack}.")
    filters = Filters(survey, kind, count, closed_book)
    rejected = Counter(dict.fromkeys(FILTERS, 0))
    draw = getattr(_drafter(survey, kind, seed, scenes), kind.replace("-", "_"))
    rows: list[object] = []
    reworded = 0
    for draft in progress(islice(_passing(draw, filters, rejected), count), "Tasks", count):
        kept = draft
        if rephraser and not draft.options and (other := rephrased(rephraser, draft)):
            with suppress(Rejected):
                kept, reworded = filters.check(other), reworded + 1
        filters.keep(kept)
        picture, scene = set_scene(kept, kept.stage, Path(out).parent) if kept.stage else ("", None)
        picture = set_picture(kept, Path(out).parent) if kept.picture else picture
        task = Task(
            f"{kind}-{seed}-{len(rows) + 1}",
            kind,
            kept.question,
            kept.answer,
            kept.aliases,
            (picture,) if picture else (),
            kept.hops,
            web.id,
            scene=scene,
        )
        rows.append(task.row())
    shortfall = None if len(rows) == count else _shortfall(kind, rejected)
    if not rows:
        raise StillwebError(f"This snapshot gave no {kind} task: {shortfall}")
    write_rows(Path(out), rows)
    return TaskReport(kind, len(rows), dict(rejected), reworded, shortfall)


def _drafter(survey: Survey, kind: str, seed: int, coco: str | os.PathLike[str] | None) -> Drafter:
    # As in WebEyes, grounding and segmentation ask the same questions.
    chance = Random(f"{GROUND if kind == SEGMENT else kind} {seed}")
    if kind in BROWSE_KINDS:
        return BrowseDrafter(survey, chance, blurs=kind == "browse-hard")
    if kind == DATED:
        return DatedDrafter(survey, chance)
    if kind not in SCENE_KINDS:
        return Drafter(survey, chance)
    return SceneDrafter(survey, chance, Collages(survey) if coco is None else Photographs(Path(coco), survey))


def _passing(draw: Callable[[], Draft | None], filters: Filters, rejected: Counter[str]) -> Iterator[Draft]:
    misses = 0
    failed: set[Draft] = set()
    while misses < _DRAWS_WITHOUT_A_TASK:
        misses += 1
        draft = draw()
        if draft is None or draft in failed:
            continue
        try:
            yield filters.check(draft)
            misses = 0
        except Rejected as rejection:
            rejected[rejection.args[0]] += 1
            failed.add(draft)


def _check_replaceable(path: Path) -> None:
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return
    with suppress(StillwebError):
        if all(task.snapshot for task in read_tasks(path)):
            return
    raise StillwebError(f"{path} holds something other than generated tasks. Choose another name.")


def _what_is_lacking(survey: Survey, kind: str, has_scenes: bool) -> str | None:
    if not survey.entities:
        return "a graph"
    sample = survey.sample

    def profiles() -> Iterator[Profile]:
        return map(survey.profile, sample)

    if not any(each.related for each in profiles()):
        return "facts between entities"
    if kind == DATED:
        has_terms = any(terms_of_office(survey, each) for each in sample)
        return None if has_terms else "facts with dates (schema:Role nodes with a roleName and a startDate)"
    if not has_scenes and not any(each.pictures for each in profiles()):
        return "entities that link to a picture"
    if kind not in (*SCENE_KINDS, *BROWSE_KINDS) and not any(map(survey.sights, sample)):
        return "visual facts: no picture has a plain colour beyond doubt (a VLM can label them: --label)"
    if kind == "branch" and not any(each.numbers and each.pictures for each in profiles()):
        return "numbers to compare, on entities that have a picture"
    if kind == "level3" and len({site for each in profiles() for site in each.sites}) < 2:
        return "a second site with pages that its entities link to"
    if kind != "level2" and not survey.web.counts["pages"]:
        return "pages"
    return None


def _shortfall(kind: str, rejected: Counter[str]) -> str:
    if rejected.total():
        counts = ", ".join(f"{name} {count}" for name, count in rejected.most_common() if count)
        return f"{_DRAWS_WITHOUT_A_TASK:,} draws in a row gave no further task. Rejected: {counts}."
    needs = dict.fromkeys(SCENE_KINDS, "two objects that look different, and a fact that leads to each") | {
        "level1": "an entity with a picture, to which one fact of another entity leads",
        **dict.fromkeys(BROWSE_KINDS, "an entity with a picture of its own, from which two facts lead on"),
        DATED: "an office with several holders, at an entity to which one fact leads",
        "branch": "entities of one type with clearly different numbers, each with a fact that leads to it",
    }
    bridge = "a relation with 2 to 6 values whose pictures differ in a plain colour, and a fact that leads on"
    return f"it lacks {needs.get(kind, bridge)}."
