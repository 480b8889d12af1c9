#!/usr/bin/env bash
# Usage: scripts/peers.sh [RUNS]
#
# Measures kcode beside Codex, Claude Code and pi, and prints the table of docs/benchmarks.md. It needs
# Linux, Node 22, tmux, unshare and ip, and a quiet machine. The peers come from npm, and then run with an
# empty home in a network namespace that has only loopback.
set -euo pipefail
cd "$(dirname "$0")/.."

peers=(@openai/codex@0.177.3 @anthropic-ai/claude-code@2.1.358 @earendil-works/pi-coding-agent@1.11.0)
installed="${XDG_CACHE_HOME:-$HOME/.cache}/kcode-peers"
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$installed" "${peers[@]}"
# The native programs, since npm's launchers would add the start of Node to their times.
codex=$(find "$installed"/node_modules/@openai/codex-linux-* -type f -name codex | head -n 1)
claude=$(find "$installed"/node_modules/@anthropic-ai/claude-code-linux-* -type f -name claude | grep -v musl | head -n 1)

built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
CGO_ENABLED=0 go build -trimpath -ldflags=-s -o "$built/" ./tools/cmd/kcode ./tools/internal/peers
# The file that the linker has just written shows more resident pages than an installed copy.
cp "$built/kcode" "$built/installed"

isolated=(unshare --net)
[ "$(id -u)" = 0 ] || isolated+=(--map-current-user --keep-caps)
"${isolated[@]}" sh -c 'ip link set lo up && exec "$@"' - \
	"$built/peers" -runs "${1:-9}" kcode="$built/installed" codex="$codex" claude="$claude" pi="$installed/node_modules/.bin/pi"
