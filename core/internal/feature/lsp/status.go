package lsp

import (
	"cmp"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/environ"
)

// Status is what is known of a server without starting it.
type Status struct {
	Name string
	config.LanguageServer
	// On is false for a server that is on PATH, and could be turned on with these settings.
	On bool
	// Problem says why one that is on would not start.
	Problem error
}

// wellKnown returns the servers that are offered when they are found on PATH.
func wellKnown() []Status {
	server := func(name, command, extensions string) Status {
		words := strings.Fields(command)
		settings := config.LanguageServer{Command: words[0], Args: words[1:], Extensions: strings.Fields(extensions)}
		return Status{Name: name, LanguageServer: settings}
	}
	return []Status{
		server("go", "gopls", ".go"),
		server("typescript", "typescript-language-server --stdio", ".ts .tsx .mts .cts .js .jsx .mjs .cjs"),
		server("python", "pyright-langserver --stdio", ".py .pyi"),
		server("python", "basedpyright-langserver --stdio", ".py .pyi"),
		server("rust", "rust-analyzer", ".rs"),
		server("c", "clangd", ".c .h .cc .cpp .cxx .hpp"),
		server("lua", "lua-language-server", ".lua"),
		server("zig", "zls", ".zig"),
	}
}

// Survey returns the servers that are turned on, and then those on PATH for languages that have none.
func Survey(h *core.Host) (all []Status) {
	root, path := h.Project().Root, environ.Get(h.Environ(), "PATH")
	on := definitions(h)
	for _, d := range on {
		_, problem := findProgram(d.Command, root, cmp.Or(d.Env["PATH"], path))
		if problem == nil && !h.Project().Trusted() {
			problem = errNotTrusted
		}
		all = append(all, Status{Name: d.name, LanguageServer: d.LanguageServer.LanguageServer, On: true, Problem: problem})
	}
	for _, known := range wellKnown() {
		_, configured := h.Config().LSP[known.Name]
		served := slices.ContainsFunc(all, func(s Status) bool { return slices.Contains(s.Extensions, known.Extensions[0]) })
		if _, err := findProgram(known.Command, root, path); err == nil && !configured && !served {
			all = append(all, known)
		}
	}
	return all
}
