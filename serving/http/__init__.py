"""HTTP itself: messages, access, limits and threads."""
