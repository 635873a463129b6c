"""Each module draws one assignment's parts from a secret world. The handouts are in docs/course."""

from . import ablation, bm25, interleaved, multi_hop, reverse_search

ASSIGNMENTS = {
    "bm25": bm25.parts,
    "reverse-search": reverse_search.parts,
    "multi-hop": multi_hop.parts,
    "interleaved": interleaved.parts,
    "ablation": ablation.parts,
}
