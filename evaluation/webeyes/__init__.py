"""Predictions and exports in the files of the WebEyes benchmark (arXiv 2605.12497)."""
