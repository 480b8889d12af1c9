package codemode

import (
	"encoding/json"
	"fmt"
	"testing"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
)

func BenchmarkRun(b *testing.B) {
	for _, work := range []struct{ name, code, want string }{
		{"return", "return 1", "1"},
		{"30 calls in turn", "for (let count = 0; count < 30; count++) await tools.up.echo({count})", ""},
		{"30 calls at once", "await Promise.all(Array.from({length: 30}, (_, count) => tools.up.echo({count})))", ""},
		{"1 MB through a tool", "await tools.up.echo({count: 1, pad: 'x'.repeat(1e6)})", ""},
	} {
		b.Run(work.name, func(b *testing.B) {
			e := open(b, AllowAll, Options{})
			wantValue(b, e, work.code, work.want)
			for b.Loop() {
				wantValue(b, e, work.code, work.want)
			}
		})
	}
}

// BenchmarkWorker shows what keeping a worker warm saves.
func BenchmarkWorker(b *testing.B) {
	for name, spare := range map[string]int{"warm": 1, "cold": 0} {
		b.Run(name, func(b *testing.B) {
			e := open(b, AllowAll, Options{})
			for b.Loop() {
				wantValue(b, e, "return 1", "1")
				e.workers.keep(spare)
			}
		})
	}
}

// BenchmarkCatalog shows that building and searching grow with the number of tools, and no faster.
func BenchmarkCatalog(b *testing.B) {
	for _, count := range []int{50, 500} {
		source := catalog.Input{Name: "up"}
		for i := range count {
			t := echo()
			t.Name, t.Schema = fmt.Sprint("get_item_", i), json.RawMessage(fmt.Sprintf(`{"properties": {"id%d": {"type": "string"}}}`, i))
			source.Tools = append(source.Tools, t)
		}
		build := func() *catalog.Catalog { return catalog.New(1, []catalog.Input{source}, nil) }
		b.Run(fmt.Sprint("build/", count), func(b *testing.B) {
			for b.Loop() {
				build()
			}
		})
		b.Run(fmt.Sprint("search/", count), func(b *testing.B) {
			c := build()
			for b.Loop() {
				c.Search(catalog.Query{Query: "get item", Limit: 5})
			}
		})
	}
}
