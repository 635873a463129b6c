"""How well do runs overlap their calls? A scripted server takes one second for each, so no score counts.

python benchmarks/endpoint.py [SETTING=VALUE ...] gives Pixel-Searcher those settings.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from stillweb.evaluation import generate_tasks
from vendor_servers import completion, json_server, last_text

MOVES = {
    "10": "<query>capital of Peru</query>",
    "9": '<tool name="image_search">{"query": "flag of Peru", "num": 3}</tool>',
    "8": "<query>highest point of Peru</query>",
    "7": "<done>Lima</done>",
}
# One object has the fields of every stage. Its direct box is not sure, so the search for candidates is made.
EVERY_STAGE = {
    "sub_questions": ["Which country?"],
    "action": "ANSWER",
    "entity_name": "Peru",
    "visual_category": "flag",
    "is_consistent": True,
    "consistency_score": 5,
    "bbox": [100, 100, 400, 400],
    "confidence": 0.7,
    "detections": [
        {"label": "flag", "bbox": [x, y, x + 250, y + 250]} for x in (100, 600) for y in (100, 600)
    ],
    "support_score": 4,
    "match_score": 4,
}


def timed(label, folder, tasks, *options):
    """A whole `stillweb run`, with its start and its trial call."""
    calls = []

    def respond(path, headers, body):
        calls.append(time.sleep(1))
        left = re.search("Batches left: ([0-9]+)", last_text(body))
        return completion(MOVES[left[1]] if left else json.dumps(EVERY_STAGE))

    with json_server(respond) as server:
        command = [sys.executable, "-m", "stillweb.cli", "run", "atlas", tasks, "--out", folder / tasks.stem]
        command += ["--model", "m", "--endpoint", server.url, "--image-ranker", "basic", "--json", *options]
        started = time.monotonic()
        result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        seconds = time.monotonic() - started
    longest = max(json.loads(each)["seconds"] for each in (folder / tasks.stem / "episodes.jsonl").open())
    print(
        f"{label}: {seconds:.1f} s in all, the longest episode {longest:.1f} s, {len(calls) - 1} calls, "
        f"{len(server.clients)} connections, {len(result['failed'])} failed, digest {result['digest'][:12]}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        generate_tasks("atlas", "ground", 1, folder / "scene.jsonl", seed=1)
        (folder / "many.jsonl").write_text("".join(f'{{"question": "Question {n}?"}}\n' for n in range(256)))
        timed("256 episodes, 64 workers", folder, folder / "many.jsonl", "--workers=64", "--set=memory=false")
        settings = [f"--set={each}" for each in sys.argv[1:]]
        timed(
            "Pixel-Searcher",
            folder,
            folder / "scene.jsonl",
            "--agent=pixel-searcher",
            "--boxes=thousandths",
            *settings,
        )
