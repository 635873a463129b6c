"""Make tasks, run an agent on them, and score, replay and report the run."""

from .experiments.ablating import ablate
from .experiments.comparing import Comparison, compare
from .generation.generate import TaskReport, generate_tasks
from .playing import RunResult
from .predictions import score
from .replaying import replay
from .report.page import write_report
from .running import run
from .scoring import Scores
from .settings import RunSettings
from .training.environment import TrainingWorld
from .training.rewards import answer_reward, hops_reward, shaped_reward
from .training.trajectories import write_trajectories
from .webeyes.writing import export_webeyes

__all__ = [
    "Comparison",
    "RunResult",
    "RunSettings",
    "Scores",
    "TaskReport",
    "TrainingWorld",
    "ablate",
    "answer_reward",
    "compare",
    "export_webeyes",
    "generate_tasks",
    "hops_reward",
    "replay",
    "run",
    "score",
    "shaped_reward",
    "write_report",
    "write_trajectories",
]
