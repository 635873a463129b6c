"""InterLV-Search's level files."""

import re
from pathlib import Path
from typing import Any

from ...corpus.readers.rows import text_field


def from_interlv(row: dict[str, Any], path: Path) -> dict[str, Any]:
    """What InterLV-Search's level files leave unsaid. Only its name tells level 2's file from level 1's."""
    if "chain_type" in row:
        return {
            "source": "interlv",
            "kind": "branch" if row["chain_type"] == "parallel_comparison" else "level3",
        }
    if "entity_qid" in row:
        kind = "level2" if re.search(r"level[ _-]?2", path.name.lower()) else "level1"
        return {"source": "interlv", "kind": kind, "evidence": text_field(row, "entity_qid")}
    return {}
