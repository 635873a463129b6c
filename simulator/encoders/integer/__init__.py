"""Encoders in arithmetic that every machine does alike. `reference.py` defines that arithmetic."""
