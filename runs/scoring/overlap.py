"""Hold a box, mask or choice against a scene's truth, as WebEyes does."""

from dataclasses import dataclass

from ...agents.episode import GROUND, SEGMENT
from ...agents.geometry.boxes import iou
from ...agents.geometry.masks import parse_mask, resized
from ...tasks.evidence import mentions
from ...tasks.scenes import Scene
from ...tasks.task import Task
from ..records import Episode
from .diagnosis import BOX_TO_MASK, REGION, SEARCH_OR_ENTITY, UNKNOWN

ENOUGH_IOU = 0.5


@dataclass(frozen=True)
class Overlap:
    iou: float
    pixels: tuple[int, int] | None = None
    """For a mask: its intersection and union with the truth."""


def _box_iou(scene: Scene, episode: Episode) -> float:
    box = episode.get("box")
    return max(iou(box, target.box) for target in scene.targets) if box else 0.0


def overlap(task: Task, episode: Episode) -> Overlap | None:
    """None unless the task asks for a box or a mask. A missing one overlaps nothing."""
    if task.scene is None or task.kind not in (GROUND, SEGMENT):
        return None
    true_mask = task.scene.true_mask() if task.kind == SEGMENT else None
    if true_mask is None:
        return Overlap(_box_iou(task.scene, episode))
    truth = true_mask.array()
    mask = resized(parse_mask(episode["mask"]), true_mask.size) if episode.get("mask") else truth & False
    shared, union = int((mask & truth).sum()), int((mask | truth).sum())
    return Overlap(shared / union if union else 0.0, (shared, union))


def why_missed(task: Task, scene: Scene, episode: Episode) -> str:
    """The paper's split of failures, for a box or mask that is wrong."""
    if _box_iou(scene, episode) >= ENOUGH_IOU:
        return BOX_TO_MASK
    said = episode.get("answer", "")
    if task.answer is None or not (said or episode.get("steps")):
        return UNKNOWN
    own = [name for name in (task.answer, *task.aliases) if mentions(said, name)]
    # "Equatorial Guinea" mentions Guinea, and is another object.
    rival = [each.label for each in scene.others if mentions(said, each.label)]
    return REGION if own and max(map(len, own)) >= max(map(len, rival), default=0) else SEARCH_OR_ENTITY
