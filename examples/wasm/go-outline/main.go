// Command go-outline is a Wasm plugin written in Go. Its tool lists what a Go file declares, which
// costs the model far less than reading the file. Its gate refuses edits to generated files.
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o main.wasm
//	kcode plugins test .
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"

	"kcode.invalid/kcode.git/runtime-wasm/guest"
	"kcode.invalid/kcode.git/runtime-wasm/guest/kcode"
)

func init() {
	guest.Tool("go_outline", "List the declarations of a Go file, with their lines", outline, &guest.ToolOptions{
		Schema:   []byte(`{"type": "object", "required": ["path"], "properties": {"path": {"type": "string"}}}`),
		ReadOnly: true,
	})
	guest.OnTool(protectGenerated)
}

func main() {}

type fileArgs struct {
	Path string `json:"path"`
}

func outline(args fileArgs) (any, error) {
	source, err := kcode.FSRead(args.Path)
	if err != nil {
		return nil, err
	}
	if source == nil {
		return nil, fmt.Errorf("%s is not a Go file of this project", args.Path)
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, args.Path, []byte(source), parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	lines := []string{"package " + file.Name.Name}
	add := func(at token.Pos, text string) {
		lines = append(lines, fmt.Sprintf("%d: %s", files.Position(at).Line, strings.Join(strings.Fields(text), " ")))
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			add(decl.Pos(), string(source[decl.Pos()-file.FileStart:decl.Type.End()-file.FileStart]))
		case *ast.GenDecl:
			for _, name := range names(decl) {
				add(name.Pos(), decl.Tok.String()+" "+name.Name)
			}
		}
	}
	return strings.Join(lines, "\n"), nil
}

func names(decl *ast.GenDecl) (all []*ast.Ident) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			all = append(all, spec.Name)
		case *ast.ValueSpec:
			all = append(all, spec.Names...)
		}
	}
	return all
}

func protectGenerated(call guest.ToolCall) (any, error) {
	if call.Tool != "fs_edit" && call.Tool != "fs_write" {
		return nil, nil
	}
	var args fileArgs
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return nil, err
	}
	source, err := kcode.FSRead(args.Path)
	if source == nil {
		return nil, err
	}
	// A file that does not parse is returned all the same, as far as it was read.
	file, _ := parser.ParseFile(token.NewFileSet(), args.Path, []byte(source), parser.PackageClauseOnly|parser.ParseComments)
	if ast.IsGenerated(file) {
		return guest.Veto(args.Path + " is generated: change its source and run the generator"), nil
	}
	return nil, nil
}
