"""Text search: terms, the index, rankers and snippets."""
