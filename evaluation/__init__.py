"""Run an agent on tasks, and replay the run."""

from .running import RunResult, RunSettings, replay, run

__all__ = ["RunResult", "RunSettings", "replay", "run"]
