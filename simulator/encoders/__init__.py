"""Models that turn pictures and text into int8 vectors."""
