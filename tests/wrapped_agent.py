"""A user's agent made of a built-in one. A run in tests/stored names it."""

from stillweb.agents.interlv import InterLV

agent = InterLV()
