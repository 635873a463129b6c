"""Make tasks, run an agent on them, and score, replay and report the run."""

from .generation.generate import TaskReport, generate_tasks
from .playing import RunResult
from .predictions import score
from .replaying import replay
from .report.page import write_report
from .running import run
from .scoring import Scores
from .settings import RunSettings
from .webeyes.writing import export_webeyes

__all__ = [
    "RunResult",
    "RunSettings",
    "Scores",
    "TaskReport",
    "export_webeyes",
    "generate_tasks",
    "replay",
    "run",
    "score",
    "write_report",
]
