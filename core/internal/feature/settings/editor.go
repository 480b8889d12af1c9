package settings

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/tomlfile"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/textfile"
)

var errClash = errors.New("config.toml was changed while you edited it, in the same lines. " +
	"The editor will show both versions between <<<<<<< and >>>>>>>; keep what you want")

// editFile opens the editor again on a text that cannot be saved, so that nothing is lost and nothing breaks.
func editFile(ctx context.Context, h *core.Host) (string, error) {
	file := config.UserFile(h.Project())
	read, err := textfile.Read(file, tomlfile.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	// base is the file as it was when text was last brought up to date with it.
	base, text := string(read), string(read)
	for {
		answer, err := h.Ask(ctx, core.Dialog{Kind: core.Editor, External: true, Title: "config.toml", Text: text})
		if err != nil || strings.TrimSpace(answer.Text) == strings.TrimSpace(base) {
			return "", err
		}
		text = answer.Text
		err = tomlfile.Edit(ctx, file, func(current string) (string, error) {
			merged, clash := merge(withLineEnd(base), withLineEnd(text), withLineEnd(current))
			base, text = current, merged
			if clash != nil {
				return "", clash
			}
			return text, config.CheckText("config.toml", text)
		})
		if err == nil {
			return "Saved " + plain.Code(file) + ".", h.Reload(ctx)
		}
		again := core.Dialog{Kind: core.Confirm, Title: "Go back to the editor?", Message: err.Error() + "\n\nWith No, nothing is saved."}
		if _, err := h.Ask(ctx, again); err != nil {
			return "", err
		}
	}
}

// withLineEnd ends a text that is not empty with one line end, of the kind that it uses.
func withLineEnd(text string) string {
	end := "\n"
	if strings.Contains(text, "\r\n") {
		end = "\r\n"
	}
	if text = strings.TrimRight(text, "\r\n"); text == "" {
		return ""
	}
	return text + end
}

// merge returns base with the changes of both edited and current. If those clash, it returns a text with both versions.
func merge(base, edited, current string) (string, error) {
	if edits, ok := udiff.Merge(udiff.Lines(base, edited), udiff.Lines(base, current)); ok {
		if merged, err := udiff.Apply(base, edits); err == nil {
			return merged, nil
		}
	}
	return bothVersions(edited, current), errClash
}

// bothVersions marks the lines from the first that differs to the last, as git marks a conflict.
func bothVersions(edited, current string) string {
	a, b := slices.Collect(strings.Lines(edited)), slices.Collect(strings.Lines(current))
	head, tail, shorter := 0, 0, min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return strings.Join(slices.Concat(
		a[:head], []string{"<<<<<<< your edit\n"}, a[head:len(a)-tail],
		[]string{"=======\n"}, b[head:len(b)-tail], []string{">>>>>>> the file now\n"}, a[len(a)-tail:],
	), "")
}
