#!/usr/bin/env bash
# Usage: scripts/release.sh vX.Y.Z [MODULE...]
#
# Tags every module, or those named and the siblings that they need, as MODULE/vX.Y.Z. The tags are on
# one new commit beside the current one, in which the modules require each other at that version.
# It uses no network and moves no branch; push the tags to publish them.
set -euo pipefail
cd "$(dirname "$0")/.."
export GOPROXY=off

fail() { echo "release.sh: $*" >&2 && exit 2; }

version=${1:-}
[[ $version =~ ^v[01]\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9A-Za-z.-]+)?$ ]] ||
	fail "give a version such as v0.3.0, not '$version'; from v2 on, Go needs new module paths"
shift
[ -z "$(git status --porcelain)" ] || fail "the work tree has changes; commit them first"

prefix=$(sed -n 's|^module \(.*\)/core$|\1|p' core/go.mod)
siblings() { sed -n "s|^\(require\)\{0,1\}[[:space:]]*$prefix/\([a-z-]*\) v[^=]*\$|\2|p" "$1/go.mod"; }

[ $# -gt 0 ] || for file in */go.mod; do set -- "$@" "${file%/go.mod}"; done
modules=()
for module in "${@%/}"; do
	[ -f "$module/go.mod" ] || fail "there is no module '$module'; they are: $(echo */go.mod | sed 's|/go.mod||g')"
	# A go.mod lists the siblings that it needs indirectly too.
	for name in "$module" $(siblings "$module"); do
		[[ " ${modules[*]:-} " == *" $name "* ]] || modules+=("$name")
		! git rev-parse -q --verify "refs/tags/$name/$version" >/dev/null || fail "$name/$version exists; a release is never moved, so choose a later version"
	done
done

tree=$(mktemp -d)
git worktree add -q --detach "$tree" HEAD
trap 'git worktree remove --force "$tree"' EXIT
(
	cd "$tree"
	for module in "${modules[@]}"; do
		for sibling in $(siblings "$module"); do
			go mod edit -require "$prefix/$sibling@$version" "$module/go.mod"
			# go install refuses a module that has replace lines.
			[ "$module" != tools ] || go mod edit -dropreplace "$prefix/$sibling" tools/go.mod
		done
		go work edit -replace "$prefix/$module@$version=./$module"
	done
	git commit -q -a -m "Release $version" -m "Modules: ${modules[*]}"
	for module in "${modules[@]}"; do
		git tag -a -m "$module $version" "$module/$version"
		echo "$module/$version"
	done
)
