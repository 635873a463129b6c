"""Build a snapshot from sources."""
