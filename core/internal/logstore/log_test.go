package logstore_test

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sessionlog"
	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func stores(t *testing.T) map[string]logstore.Store {
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return map[string]logstore.Store{"disk": logstore.NewStore(p), "memory": logstore.NewMemoryStore(t.TempDir())}
}

func prompt(text string) sessionlog.Entry {
	message := model.Text(model.User, text)
	return sessionlog.Entry{Type: sessionlog.MessageEntry, Kind: sessionlog.PromptKind, Text: text, Message: &message}
}

func texts(entries []sessionlog.Entry) (found []string) {
	for _, e := range entries {
		if e.Type == sessionlog.MessageEntry {
			found = append(found, e.Text)
		}
	}
	return found
}

func TestAnyRunOfAppendsAndBranchesReadsBackTheSame(t *testing.T) {
	for name, store := range stores(t) {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			log := store.Create("/project")
			// conversations holds, for each entry, the prompts on the way to it.
			conversations, ids := map[string][]string{}, []string{log.ID()}
			var want []string
			for step := range rapid.IntRange(1, 12).Draw(t, "steps") {
				e := prompt(rapid.String().Draw(t, "text"))
				if step > 0 && rapid.Bool().Draw(t, "branch") {
					e = sessionlog.Entry{Type: sessionlog.BranchEntry, Parent: rapid.SampledFrom(ids).Draw(t, "to")}
					want = conversations[e.Parent]
				} else {
					want = append(slices.Clone(want), e.Text)
				}
				id, err := log.Append(e)
				if err != nil {
					t.Fatal(err)
				}
				conversations[id], ids = want, append(ids, id)
			}
			if err := log.Close(); err != nil {
				t.Fatal(err)
			}
			read, err := store.Read(log.ID())
			if err != nil || !reflect.DeepEqual(texts(read), want) || !reflect.DeepEqual(texts(log.Window()), want) {
				t.Fatalf("read %q (%v) with the window %q, want %q", texts(read), err, texts(log.Window()), want)
			}
		}))
	}
}

func TestALogHasOneWriterAndNoFileUntilItHasAMessage(t *testing.T) {
	for name, store := range stores(t) {
		t.Run(name, func(t *testing.T) {
			log := store.Create("/project")
			_, _ = log.Append(sessionlog.Entry{Type: sessionlog.SettingEntry, Kind: "model", Text: "a/b"})
			if _, err := store.Latest(); !errors.Is(err, sessionlog.ErrNotFound) {
				t.Errorf("a log of settings alone is listed: %v", err)
			}
			_, _ = log.Append(prompt("hello"))
			if _, err := store.Open(log.ID()); !errors.Is(err, sessionlog.ErrInUse) {
				t.Errorf("a second writer got %v, want ErrInUse", err)
			}
			_ = log.Close()
			again, err := store.Open(log.ID())
			if err != nil {
				t.Fatal(err)
			}
			defer again.Close()
			if name, _ := again.Setting("model"); name != "a/b" || again.Title() != "hello" {
				t.Errorf("it opens with the model %q and the title %q", name, again.Title())
			}
		})
	}
}

func TestALogFromANewerReleaseIsRefusedAndLeftAsItIs(t *testing.T) {
	store := stores(t)["disk"]
	log := store.Create("/project")
	_, _ = log.Append(prompt("hello"))
	_ = log.Close()
	data, _ := os.ReadFile(log.Path())
	newer := strings.Replace(string(data), `"version":1`, `"version":99`, 1)
	_ = os.WriteFile(log.Path(), []byte(newer), 0o600)
	_, err := store.Open(log.ID())
	if after, _ := os.ReadFile(log.Path()); err == nil || !strings.Contains(err.Error(), "upgrade kcode") || string(after) != newer {
		t.Errorf("opening gave %v, and left:\n%s", err, after)
	}
}
