#!/usr/bin/env bash
# The three agents on real input, with whoever answers the relay's requests as the model. It resumes.
# bash benchmarks/relay.sh FOLDER, and then answer the requests in FOLDER/requests/*/ (see docs/models.md).
set -euo pipefail
benchmarks=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
[ -d countries ] && [ -d things/world ] || PYTHONPATH=$benchmarks python -c '
from pathlib import Path
import countries_world, photographs
countries_world.build_world(Path("countries"))
photographs.build(photographs.write_world(Path("things")), "things/world", base_url=photographs.SITE)'

tasks() { [ -f "$2.jsonl" ] || stillweb tasks "$1" --kind "$2" -n "$3" --seed 1 --out "$2.jsonl" "${@:4}"; }
for kind in level1 level2 level3 branch; do tasks countries $kind 3; done
tasks countries browse 2
tasks countries browse-hard 1
tasks things/world segment 2 --scenes things/instances.json
tasks things/world vqa 2 --scenes things/instances.json

play() { stillweb run "$1" "$2.jsonl" --agent "$3" --model "relay:requests/$2" --workers 4 --out "runs/$2" "${@:4}"; }
cat browse.jsonl browse-hard.jsonl >webwatcher.jsonl
cat segment.jsonl vqa.jsonl >pixel-searcher.jsonl
for kind in level1 level2 level3 branch; do play countries $kind interlv >$kind.log 2>&1 & done
play countries webwatcher webwatcher >webwatcher.log 2>&1 &
play things/world pixel-searcher pixel-searcher --segmenter facebook/sam2.1-hiera-tiny >pixel-searcher.log 2>&1 &
wait
for run in runs/*; do stillweb replay "$run"; done
