#!/usr/bin/env bash
# Strict mypy on the source. The repository root is the package, so mypy needs it under that name.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$root" "$scratch/stillweb"
cd "$scratch"
packages=(-m stillweb)
for marker in "$root"/*/__init__.py; do
  packages+=(-p "stillweb.$(basename "$(dirname "$marker")")")
done
"${PYTHON:-python}" -m mypy --config-file "$root/pyproject.toml" --cache-dir "$root/.mypy_cache" "${packages[@]}"
