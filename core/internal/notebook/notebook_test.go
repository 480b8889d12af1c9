package notebook

import (
	"strings"
	"testing"
)

const sample = `{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "one",
   "metadata": {"tags": ["caf\u00e9"]},
   "source": "# Title"
  },
  {
   "cell_type": "code",
   "execution_count": 7,
   "id": "two",
   "metadata": {},
   "outputs": [
    {"output_type": "stream", "name": "stdout", "text": ["3\n"]},
    {"output_type": "error", "ename": "E", "evalue": "v", "traceback": ["\u001b[31mred"]},
    {"output_type": "display_data", "data": {"image/png": "QUJD\n", "text/plain": ["<Figure>"]}},
    {"output_type": "execute_result", "data": {"text/html": "<b>", "application/json": {"a": 1.50}}}
   ],
   "source": [
    "a = 1\n",
    "print(a)"
   ]
  }
 ],
 "metadata": {"big": 12345678901234567890},
 "nbformat": 4,
 "nbformat_minor": 5
}
`

func parse(t testing.TB, data string) *Notebook {
	t.Helper()
	n, err := Parse(data)
	if err != nil {
		t.Fatalf("%v in\n%s", err, data)
	}
	return n
}

func edit(t *testing.T, data, from, to string) string {
	t.Helper()
	n := parse(t, data)
	got, err := n.With(strings.Replace(n.Text(), from, to, 1))
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestShow(t *testing.T) {
	const want = "[cell 1: markdown]\n# Title\n[cell 2: code]\na = 1\nprint(a)\n[output of cell 2]\n3\n[output of cell 2]\nE: v\nred\n" +
		"[output of cell 2: a picture]\n[output of cell 2]\n(application/json, text/html)\n"
	got, pictures := parse(t, sample).Show()
	if got != want || len(pictures) != 1 || pictures[0].Line != 11 || string(pictures[0].Data) != "ABC" {
		t.Errorf("got %q, %v", got, pictures)
	}
}

func TestAnEditTouchesOnlyItsSource(t *testing.T) {
	for _, form := range []*strings.Replacer{strings.NewReplacer(), strings.NewReplacer("\n", "\r\n")} {
		want := "\uFEFF" + form.Replace(strings.Replace(sample, `"a = 1\n",`, `"a = \"<é>\"\n",`+"\n"+`    "b = 2\n",`, 1))
		if got := edit(t, "\uFEFF"+form.Replace(sample), "a = 1", "a = \"<é>\"\nb = 2"); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestCellsAreAddedRemovedAndRetyped(t *testing.T) {
	added := edit(t, sample, "# Title\n", "# Title\n[cell new: code]\nimport os\n")
	n := parse(t, added)
	if len(n.cells) != 3 || n.cells[1].Source != "import os" || len(n.cells[2].Outputs) != 4 || len(n.members(n.cells[1].span)) != 6 {
		t.Errorf("after adding a cell:\n%s", added)
	}
	if removed := edit(t, added, "[cell 2: code]\nimport os\n", ""); removed != sample {
		t.Errorf("after removing it:\n%s", removed)
	}
	retyped := edit(t, sample, "[cell 2: code]", "[cell 2: raw]")
	if strings.Contains(retyped, "outputs") || !strings.Contains(retyped, `"id": "two"`) {
		t.Errorf("after changing a type:\n%s", retyped)
	}
}

func TestWhatIsRefused(t *testing.T) {
	for _, data := range []string{"", "[]", "null", `{"cells": []}`, `{"nbformat": 4, "cells": [1]}`, `{"nbformat": 4, "cells": [{"cell_type": "code"}]}`} {
		if _, err := Parse(data); err == nil {
			t.Errorf("%q passes for a notebook", data)
		}
	}
	shown, _ := parse(t, sample).Show()
	for _, text := range []string{"a = 1\n", shown} {
		if _, err := parse(t, sample).With(text); err == nil {
			t.Errorf("%q passes for cells", text)
		}
	}
}

func FuzzNotebook(f *testing.F) {
	f.Add(sample, "[cell 2: markdown]\na\n[cell 2: code]\n[cell new: raw]\n\n")
	f.Add(`{"nbformat":4,"cells":[]}`, "[cell 9: code]\na\nb")
	f.Fuzz(func(t *testing.T, data, text string) {
		n, err := Parse(data)
		if err != nil {
			return
		}
		n.Show()
		if same, err := n.With(n.Text()); err == nil && parse(t, same).Text() != n.Text() {
			t.Fatalf("no change gives\n%s", same)
		}
		if changed, err := n.With(text); err == nil {
			parse(t, changed)
		}
	})
}
