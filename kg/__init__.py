"""The knowledge graph of a snapshot."""

from .graph import Entity, Fact, Graph

__all__ = ["Entity", "Fact", "Graph"]
