"""The files of the WebEyes benchmark (arXiv 2605.12497)."""

from ...agents.episode import GROUND, SEGMENT, VQA

TASK_NAMES = {
    GROUND: "Search-based Grounding",
    SEGMENT: "Search-based Segmentation",
    VQA: "Search-based VQA",
}
KINDS_BY_NAME = {name.lower(): kind for kind, name in TASK_NAMES.items()}
