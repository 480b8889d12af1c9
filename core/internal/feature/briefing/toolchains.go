package briefing

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// markerNames are the files that say how a project is built and tested. A lock file tells the package manager.
const markerNames = "go.work go.mod Cargo.toml package.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb package-lock.json deno.json " +
	"pyproject.toml uv.lock poetry.lock requirements.txt setup.py tox.ini .venv Gemfile composer.json mix.exs pubspec.yaml " +
	"pom.xml build.gradle build.gradle.kts build.sbt Package.swift build.zig CMakeLists.txt meson.build MODULE.bazel " +
	"Makefile justfile Taskfile.yml flake.nix Dockerfile"

// programNames are looked for and never run, not even for their versions: a version manager, and go and
// cargo themselves, would take orders from the project's files.
const programNames = "go cargo node npm pnpm yarn bun deno python3 python uv poetry pytest ruby php java mvn gradle dotnet " +
	"swift zig gcc clang make cmake just docker gh rg jq"

// markers returns the marker files of the project's root and of the working directory.
func markers(root, dir string) (found []string) {
	for _, folder := range slices.Compact([]string{root, dir}) {
		for name := range strings.FieldsSeq(markerNames) {
			file := filepath.Join(folder, name)
			if _, err := os.Stat(file); err == nil {
				rel, _ := filepath.Rel(root, file)
				found = append(found, filepath.ToSlash(rel))
			}
		}
	}
	return found
}

// programs returns the programs that the folders of a PATH have.
func programs(path string) (found []string) {
	folders := distinctFolders(path)
	for name := range strings.FieldsSeq(programNames) {
		if slices.ContainsFunc(folders, func(folder string) bool { return isProgram(filepath.Join(folder, name)) }) {
			found = append(found, name)
		}
	}
	return found
}

// distinctFolders returns those of a PATH that are worth a look. Most PATHs name several twice, as /bin and /usr/bin.
func distinctFolders(path string) (folders []string) {
	var seen []os.FileInfo
	for _, folder := range filepath.SplitList(path) {
		// Under WSL, PATH goes on into Windows, where each look takes a millisecond or more.
		if !filepath.IsAbs(folder) || strings.HasPrefix(folder, "/mnt/c/") {
			continue
		}
		info, err := os.Stat(folder)
		if err == nil && !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			folders, seen = append(folders, folder), append(seen, info)
		}
	}
	return folders
}

func isProgram(file string) bool {
	if runtime.GOOS == "windows" {
		return slices.ContainsFunc([]string{".exe", ".cmd", ".bat"}, func(extension string) bool {
			_, err := os.Stat(file + extension)
			return err == nil
		})
	}
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
