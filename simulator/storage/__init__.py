"""A snapshot on disk: opening, packing, checking and comparing it."""
