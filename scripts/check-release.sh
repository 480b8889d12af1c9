#!/usr/bin/env bash
# Usage: scripts/check-release.sh [OS/ARCH...]
#
# Releases the current commit in a scratch clone, and uses that release as strangers would: installed
# from its git URL, unpacked from its archive, and embedded in a new module. Archives are built for this
# system and for those named.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
# The version is new each time, since Go's module cache never forgets one.
version=v0.0.1-check.$(date +%s)
prefix=$(sed -n 's|^module \(.*\)/core$|\1|p' core/go.mod)
cleanup() {
	local cached
	cached=$(go env GOMODCACHE)
	for dir in "$cached/$prefix"/*@"$version"; do
		[ ! -d "$dir" ] || { chmod -R u+w "$dir" && rm -rf "$dir"; }
	done
	rm -rf "$scratch" "$cached/cache/download/$prefix"/*/@v/"$version".*
}
trap cleanup EXIT
export GIT_AUTHOR_NAME=check GIT_AUTHOR_EMAIL=check@example.com GIT_COMMITTER_NAME=check GIT_COMMITTER_EMAIL=check@example.com

git clone -q . "$scratch/clone"
cd "$scratch/clone"
partial=$(scripts/release.sh "$version.0" runtime-lua | xargs)
[ "$partial" = "runtime-lua/$version.0 core/$version.0" ] || { echo "releasing runtime-lua tagged: $partial" >&2 && exit 1; }
scripts/release.sh "$version"
git checkout -q "tools/$version"
here=$(go env GOOS)-$(go env GOARCH)
scripts/archive.sh "$version" "$scratch/dist" "${here/-//}" "$@"

mkdir "$scratch/elsewhere"
cd "$scratch/elsewhere"
(cd ../dist && shasum -a 256 -c checksums.txt)
tar -xzf "../dist/kcode-$version-$here.tar.gz"

export GOPRIVATE=${prefix%%/*} GIT_ALLOW_PROTOCOL=file:https CGO_ENABLED=0
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$scratch/clone.insteadOf GIT_CONFIG_VALUE_0=https://${prefix%.git}
GOBIN=$PWD/installed go install -trimpath "$prefix/tools/cmd/kcode@$version"

for kcode in installed/kcode "kcode-$version-$here/kcode"; do
	[ "$("$kcode" --version)" = "kcode version $version" ] || { echo "$kcode has the wrong version" >&2 && exit 1; }
	env -i PATH="$PATH" HOME="$PWD" "$kcode" demo | grep 'checks passed'
done

mkdir embedder
cd embedder
cp "$scratch/clone/examples/embed/agent/main.go" .
go mod init example.com/embedder
go get "$prefix/core@$version"
go mod tidy
go build -trimpath
if grep -E 'gopher-lua|wazero|quickjs|esbuild|bubbletea|go-containerregistry|modelcontextprotocol' go.mod go.sum; then
	echo "an embedder of core pulls in those engines" >&2 && exit 1
fi
echo "the release works"
