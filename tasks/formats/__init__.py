"""Other programs' files of tasks."""
