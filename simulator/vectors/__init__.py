"""Search over int8 vectors."""
