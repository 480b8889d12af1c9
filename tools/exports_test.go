package tools_test

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// exports is what the public packages export, and who uses it. It is read from the syntax alone, which takes a second and
// covers every system's files. The price is that a method counts as used wherever any method or field of its name is.
type exports struct {
	all  []*export
	byID map[string]*export
	// packageDocs and importers are by a package's folder.
	packageDocs map[string]string
	importers   map[string][]string
	// users gives the folders that use a PACKAGE.NAME, or that select a bare NAME or have it in an interface.
	users map[string][]string
}

type export struct {
	// owner is a method's receiver, or the type of a constant.
	pkg, owner, name, doc string
	method                bool
	// mentions holds the IDs of the types in its signature or in its exported fields.
	mentions []string
}

func (x *export) id() string {
	if x.method {
		return x.pkg + "." + x.owner + "." + x.name
	}
	return x.pkg + "." + x.name
}

// followsOwner reports whether x is a part of its type: one of its constants, or a method that the standard library calls.
func (x *export) followsOwner() bool {
	implicit := []string{"Error", "String", "Unwrap", "MarshalJSON", "UnmarshalJSON", "Write"}
	return x.owner != "" && (!x.method || slices.Contains(implicit, x.name))
}

func (e *exports) find(pattern string) []*export {
	start, wide := strings.CutSuffix(pattern, "*")
	return slices.DeleteFunc(slices.Clone(e.all), func(x *export) bool {
		matches := x.id() == pattern || wide && strings.HasPrefix(x.id(), start)
		return !matches
	})
}

// parts returns what a user of x cannot do without.
func (e *exports) parts(x *export) (parts []*export) {
	for _, other := range e.all {
		if slices.Contains(x.mentions, other.id()) || other.followsOwner() && other.pkg+"."+other.owner == x.id() {
			parts = append(parts, other)
		}
	}
	return parts
}

func (e *exports) saysUnstable(x *export) bool {
	owner := e.byID[x.pkg+"."+x.owner]
	return saysUnstable(x.doc) || saysUnstable(e.packageDocs[x.pkg]) || owner != nil && saysUnstable(owner.doc)
}

func saysUnstable(comment string) bool {
	return strings.Contains(strings.Join(strings.Fields(comment), " "), unstable)
}

// needed reports whether another package uses x, or a name that x is a part of.
func (e *exports) needed(x *export) bool {
	key := x.id()
	if x.method {
		key = x.name
	}
	return x.followsOwner() || slices.ContainsFunc(e.users[key], func(folder string) bool { return folder != x.pkg }) ||
		slices.ContainsFunc(e.all, func(other *export) bool { return other != x && slices.Contains(other.mentions, key) })
}

func (e *exports) importedByAnotherModule(pkg string) bool {
	return slices.ContainsFunc(e.importers[pkg], func(folder string) bool { return owner(prefix+folder) != owner(prefix+pkg) })
}

func readExports(t *testing.T, tree fs.FS) *exports {
	e := &exports{byID: map[string]*export{}, packageDocs: map[string]string{}, importers: map[string][]string{}, users: map[string][]string{}}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "testdata", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") {
			return err
		}
		text, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution)
		if err == nil {
			e.addFile(name, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// goFile is a file with the folders of kcode's packages that it imports, by the names that it knows them by.
type goFile struct {
	folder  string
	imports map[string]string
}

func (e *exports) addFile(name string, file *ast.File) {
	f := goFile{folder: path.Dir(name), imports: map[string]string{}}
	for _, spec := range file.Imports {
		if pkg, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), prefix); ours {
			f.imports[cmp.Or(spec.Name, ast.NewIdent(path.Base(pkg))).Name] = pkg
			e.importers[pkg] = append(e.importers[pkg], f.folder)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.IsExported() {
			key := f.id(selector)
			e.users[key] = append(e.users[key], f.folder)
		}
		if methods, ok := node.(*ast.InterfaceType); ok {
			for _, method := range methods.Methods.List {
				for _, name := range method.Names {
					e.users[name.Name] = append(e.users[name.Name], f.folder)
				}
			}
		}
		return true
	})
	_, library := engines[owner(prefix+f.folder)]
	if !library || slices.Contains(strings.Split(f.folder, "/"), "internal") || strings.HasSuffix(name, "_test.go") {
		return
	}
	e.packageDocs[f.folder] += file.Doc.Text()
	for _, decl := range file.Decls {
		for _, x := range f.declared(decl) {
			if ast.IsExported(x.name) && (!x.method || ast.IsExported(x.owner)) && e.byID[x.id()] == nil {
				e.all, e.byID[x.id()] = append(e.all, x), x
			}
		}
	}
}

// id returns PACKAGE.NAME for a name in one of kcode's packages, and otherwise the bare name.
func (f goFile) id(selector *ast.SelectorExpr) string {
	if left, ok := selector.X.(*ast.Ident); ok && f.imports[left.Name] != "" {
		return f.imports[left.Name] + "." + selector.Sel.Name
	}
	return selector.Sel.Name
}

func (f goFile) declared(decl ast.Decl) (found []*export) {
	if fn, ok := decl.(*ast.FuncDecl); ok {
		x := &export{pkg: f.folder, name: fn.Name.Name, doc: fn.Doc.Text(), mentions: f.mentions(fn.Type)}
		if fn.Recv != nil {
			x.method, x.owner = true, firstName(fn.Recv.List[0].Type)
		}
		return []*export{x}
	}
	group, constantType := decl.(*ast.GenDecl), ""
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			doc := group.Doc.Text() + spec.Doc.Text()
			found = append(found, &export{pkg: f.folder, name: spec.Name.Name, doc: doc, mentions: f.mentions(spec.Type)})
		case *ast.ValueSpec:
			if group.Tok == token.CONST && len(spec.Values) > 0 { // one with no value repeats the last
				constantType = firstName(spec.Type)
			}
			for _, name := range spec.Names {
				found = append(found, &export{pkg: f.folder, owner: constantType, name: name.Name, doc: group.Doc.Text() + spec.Doc.Text()})
			}
		}
	}
	return found
}

func (f goFile) mentions(expr ast.Expr) (ids []string) {
	ast.Inspect(expr, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.StructType:
			for _, field := range node.Fields.List {
				if len(field.Names) == 0 || field.Names[0].IsExported() {
					ids = append(ids, f.mentions(field.Type)...)
				}
			}
			return false
		case *ast.Field:
			ids = append(ids, f.mentions(node.Type)...)
			return false
		case *ast.SelectorExpr:
			ids = append(ids, f.id(node))
			return false
		case *ast.Ident:
			ids = append(ids, f.folder+"."+node.Name)
		}
		return true
	})
	return ids
}

// firstName returns the name in a type such as *T or T[P], or "" for nil.
func firstName(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.StarExpr:
		return firstName(expr.X)
	case *ast.IndexExpr:
		return firstName(expr.X)
	}
	return ""
}

func goFiles(texts map[string]string) fs.FS {
	tree := fstest.MapFS{}
	for name, text := range texts {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}
