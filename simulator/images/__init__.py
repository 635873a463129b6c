"""Pictures: handles, crops, indexes and search."""
