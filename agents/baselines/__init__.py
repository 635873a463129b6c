"""Simple agents to compare others with."""
