#!/usr/bin/env bash
# direct, interlv with and without memory, and the oracle, on atlas tasks. Run it again to resume.
# bash benchmarks/levels.sh FOLDER
set -euo pipefail
mkdir -p "$1" && cd "$1"
stillweb tasks atlas --kind level1 -n 30 --seed 1 --out level1.jsonl
for kind in level2 level3 branch; do
  stillweb tasks atlas --kind $kind -n 10 --seed 1 --out $kind.jsonl
done
cat level1.jsonl level2.jsonl level3.jsonl branch.jsonl > tasks.jsonl
stillweb run atlas tasks.jsonl --agent oracle --out oracle
stillweb run atlas tasks.jsonl --profile laptop --agent direct --out direct
stillweb run atlas tasks.jsonl --profile laptop --agent interlv --out memory
stillweb run atlas tasks.jsonl --profile laptop --agent interlv --set memory=false --reuse memory --out no-memory
