"""Tasks: their kinds, files, generation and right answers."""
