#!/usr/bin/env bash
# direct, interlv with and without memory, and the oracle, on atlas tasks. Run it again to resume.
# bash benchmarks/levels.sh FOLDER [KIND...]
set -euo pipefail
mkdir -p "$1" && cd "$1"
shift
[ $# -gt 0 ] || set -- level1 level2 level3 branch
# Live runs repeat only under the same number of threads.
laptop=(--profile laptop --threads 1)
for kind in "$@"; do
  if [ "$kind" = level1 ]; then count=30; else count=10; fi
  stillweb tasks atlas --kind "$kind" -n $count --seed 1 --out "$kind.jsonl"
  play=(stillweb run atlas "$kind.jsonl")
  "${play[@]}" --agent oracle --out "$kind-oracle"
  "${play[@]}" "${laptop[@]}" --agent direct --out "$kind-direct"
  "${play[@]}" "${laptop[@]}" --agent interlv --out "$kind-memory"
  "${play[@]}" "${laptop[@]}" --agent interlv --set memory=false --reuse "$kind-memory" --out "$kind-no-memory"
done
