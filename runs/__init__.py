"""Play an agent on tasks, store the run, and replay it."""
