#!/usr/bin/env bash
# Usage: scripts/apidiff.sh COMMIT
#
# Lists the incompatible changes to the exported Go API since COMMIT, and fails if there are any. Those to a
# name that the manual or examples/ shows need a step in CHANGELOG.md.
set -euo pipefail
cd "$(dirname "$0")/.."
[ $# = 1 ] || { echo "usage: $0 COMMIT" >&2 && exit 2; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/old"
git archive "$1" | tar -x -C "$scratch/old"
GOBIN=$scratch go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

status=0
for file in "$scratch"/old/*/go.mod; do
	dir=$(basename "$(dirname "$file")")
	case $dir in tools | examples) continue ;; esac
	module=$(sed -n 's/^module //p' "$file")
	(cd "$scratch/old/$dir" && "$scratch/apidiff" -m -w "$scratch/api" "$module")
	breaks=$(cd "$dir" && "$scratch/apidiff" -m -incompatible "$scratch/api" "$module" 2>"$scratch/log") || { cat "$scratch/log" >&2 && exit 2; }
	if [ -n "$breaks" ]; then
		printf '%s:\n%s\n' "$dir" "$breaks"
		status=1
	fi
done
exit $status
