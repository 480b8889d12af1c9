#!/usr/bin/env bash
# Usage: scripts/rename.sh HOST/PATH
#
# Moves every module under a new prefix, such as example.com/team/kcode, in the work tree.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ ${1:-} =~ ^[a-z0-9.-]+\.[a-z]+(/[A-Za-z0-9._-]+)*$ ]] || { echo "usage: $0 HOST/PATH" >&2 && exit 2; }
old=$(sed -n 's|^module \(.*\)/core$|\1|p' core/go.mod)
git grep -lzF "$old" | OLD=$old NEW=$1 xargs -0 perl -pi -e 's/\Q$ENV{OLD}\E/$ENV{NEW}/g'
gofmt -w .
