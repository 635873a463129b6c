"""Boxes and masks."""
