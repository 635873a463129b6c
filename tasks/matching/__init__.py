"""Is a prediction the answer? The rules are in docs/marking.md."""
