"""Plumbing with no knowledge of the web, of agents or of tasks."""
