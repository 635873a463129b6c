"""Exact search over int8 vectors."""
