"""Measure Stillweb beside its peers: everything, or the named PART:DATA pairs. Indexes are kept for a rerun.

It needs the `benchmarks` and `models` extras, and Debian's dict-gcide, python3-doc, linux-doc and wrk.
"""

import json
import os
import sys
from pathlib import Path

from speed.measuring import ONE_THREAD, in_a_process

MODULES = {
    "searching": "text",
    "indexing": "text",
    "lanes": "serving",
    "encoding": "encoders",
    "partitions": "vectors",
    "deriving": "forgiving",
}
CORPORA = ("scifact", "debian", "zipf-100000", "zipf-1000000")
EVERYTHING = [
    *(f"scale:{name}" for name in CORPORA[2:]),
    *(f"{part}:{name}" for part in ("searching", "indexing") for name in CORPORA),
    *("vectors:1000000", "partitions:5000000", "serving:zipf-100000", "lanes:atlas", "encoding:atlas"),
    *("deriving:atlas", "deriving:scifact"),
    *(f"{part}:mixed-{count}" for count in (100_000, 1_000_000) for part in ("deriving", "forgiving")),
]

if __name__ == "__main__":
    os.environ["PYTHONPATH"] = os.pathsep.join(
        [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    )
    for part, _, data in (each.partition(":") for each in sys.argv[1:] or EVERYTHING):
        code = f"from speed.{MODULES.get(part, part)} import {part} as measure\n"
        code += "import json, sys; print(json.dumps(measure(sys.argv[1])))"
        result = in_a_process(
            code, data, **(ONE_THREAD if part in ("searching", "vectors", "partitions") else {})
        )
        print(
            part,
            data,
            json.dumps(json.loads(json.dumps(result), parse_float=lambda n: float(f"{float(n):.3g}"))),
            flush=True,
        )
