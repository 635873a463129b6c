"""The numbers that the reference snippet cutter and its kernel share."""

SNIPPET_LENGTH = 300
REACH = SNIPPET_LENGTH - 40
"""A term further in than this is cut off from what follows it."""
LONG_LEAD, LEAD = 180, 100
MAX_TERMS, MAX_MATCHES_A_TERM, MAX_LABEL = 32, 300, 60
