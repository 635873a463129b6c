"""The `web` ranker. Stored tapes hold its results, so a change to any of them needs a new results version."""
