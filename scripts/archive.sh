#!/usr/bin/env bash
# Usage: scripts/archive.sh vX.Y.Z DIR [OS/ARCH...]
#
# Builds the checked-out kcode for each system, and writes the archives and checksums.txt to DIR.
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: $0 vX.Y.Z DIR [OS/ARCH...]" >&2 && exit 2; }
version=$1
mkdir -p "$2"
out=$(cd "$2" && pwd)
shift 2
[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
wiring=$(go list ./tools/internal/wiring)
archives=()
for system in "$@"; do
	export GOOS=${system%/*} GOARCH=${system#*/}
	name=kcode-$version-$GOOS-$GOARCH
	mkdir "$stage/$name"
	go build -trimpath -ldflags "-s -w -X $wiring.version=$version" -o "$stage/$name/" ./tools/cmd/kcode
	cp -R LICENSE README.md CHANGELOG.md docs "$stage/$name"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./tools/cmd/kcode | sort -u |
		while read -r path dir; do
			find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
				-exec printf '\n==== %s\n\n' "$path" \; -exec cat {} \;
		done >"$stage/$name/THIRD-PARTY.txt"
	if [ "$GOOS" = windows ]; then
		archives+=("$name.zip")
		(cd "$stage" && zip -qr - "$name") >"$out/$name.zip"
	else
		archives+=("$name.tar.gz")
		tar -C "$stage" -czf "$out/$name.tar.gz" "$name"
	fi
done
cd "$out"
shasum -a 256 "${archives[@]}" | tee checksums.txt
