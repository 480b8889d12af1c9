#!/usr/bin/env bash
# Usage: scripts/bench.sh [PATTERN]
#
# Runs the benchmarks whose names match, one package at a time. Use a quiet machine, and compare figures
# within one run only. Those that stand beside another program need it on PATH: `. .ci/install`.
set -euo pipefail
cd "$(dirname "$0")/.."
go test -p 1 -run '^$' -bench "${1:-.}" -timeout 30m work | grep -v '^\(?\|ok\|PASS\|goos\|goarch\)'
