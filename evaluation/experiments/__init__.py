"""Experiments: a grid of runs from one plan, and runs compared task by task."""
