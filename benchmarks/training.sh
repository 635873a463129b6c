#!/usr/bin/env bash
# One SFT run of the laptop VLM on oracle trajectories, with its accuracy on held-out entities before and after.
set -euo pipefail
mkdir -p "$1" && cd "$1"
world=fiction:seed=7,entities=600
stillweb tasks $world --kind browse -n 260 --seed 1 --out tasks.jsonl
stillweb trajectories $world tasks.jsonl --model oracle --profile laptop --test-share 0.12 --out taught
time stillweb train sft taught --profile laptop --out trained --trl learning_rate=1e-3
play=(stillweb run $world taught/tasks/test.jsonl --agent webwatcher --profile laptop --set synthesis=false --threads 1)
"${play[@]}" --model trained --out after
"${play[@]}" --out before --limit 21
stillweb compare before after --flips 0
