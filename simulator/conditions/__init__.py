"""Conditions: change one thing about the web on purpose. Each is a function of its seed and the call."""
