package undo

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/view"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/git"
	"kcode.invalid/kcode.git/core/support/plain"
)

const (
	// maxDiff bounds a file that is compared. Once a diff is that long, the further files are only named.
	maxDiff = 1 << 20
	// maxRenamePairs bounds how many removed and added files are held against each other.
	maxRenamePairs = 2500
	// maxOthers bounds the files with other uncommitted changes that are shown.
	maxOthers = 500
)

// TurnDiff returns what a session's latest turn has changed so far, in git's format. It is for a model to read,
// so it leaves out the files that are hidden from one. For a subagent it is empty.
func (u *Service) TurnDiff(ctx context.Context, s *core.Session) (string, error) {
	entries := s.Entries()
	starts := prompts(entries)
	if len(starts) == 0 {
		return "", nil
	}
	d, err := u.recorder(s).diff(ctx, entries[starts[0]:], u.host.Hider(ctx))
	return d.text, err
}

// nameChangedFiles has the model reminded, after a summary, also of what its commands have changed.
func (u *Service) nameChangedFiles(ctx context.Context, s *core.Session, c *core.Compaction) error {
	r, hidden := u.recorder(s), u.host.Hider(ctx)
	h, err := r.history(s.Entries())
	if err != nil {
		return nil // a summary is worth more than this list, and /undo reports the fault
	}
	changes, lasting := withoutOutput(h.changes), map[journal.Path]bool{}
	for _, f := range classify(trace(changes)) {
		lasting[journal.Path(f.Path)] = true
	}
	for _, change := range slices.Backward(changes) {
		if path := change.Path.Abs(r.root); lasting[change.Path] && !hidden(path) {
			c.Changed = append(c.Changed, path)
		}
	}
	return nil
}

func (u *Service) diffCommand(ctx context.Context, s *core.Session, _ string) (core.Output, error) {
	r := u.recorder(s)
	if err := r.finishKilledComparison(ctx); err != nil {
		return core.Output{}, err
	}
	d, err := r.diff(ctx, s.Entries(), func(string) bool { return false })
	if err != nil {
		return core.Output{}, err
	}
	parts := []string{"This session has changed no files."}
	if d.text != "" {
		parts[0] = plain.Fence("diff", d.text)
	}
	if d.text == "" && len(d.gaps) > 0 {
		parts = nil
	}
	parts = append(parts, d.gaps...)
	if t, _ := unfinished(s); t != nil && !s.Busy() { // the commands that act on it report what cannot be read
		parts = append(parts, t.unfinishedNotice())
	}
	return core.Output{Text: strings.Join(append(parts, r.otherUncommitted(ctx, d.files)...), "\n\n")}, nil
}

type diff struct {
	text  string
	files []File
	gaps  []string
}

// diff holds each file that was changed during some entries, as it was before, against what it is now.
func (r *recorder) diff(ctx context.Context, entries []sessionlog.Entry, hidden func(path string) bool) (diff, error) {
	h, err := r.history(entries)
	if err != nil {
		return diff{}, err
	}
	earlier, err := r.contents(ctx, h)
	if err != nil {
		return diff{}, err
	}
	defer earlier.Close()
	files := slices.DeleteFunc(trace(withoutOutput(h.changes)), func(f File) bool {
		return hidden(journal.Path(f.Path).Abs(r.root)) || hidden(journal.Path(f.OldPath).Abs(r.root))
	})
	project := view.New(r.root)
	for i, f := range files {
		if now, _, err := project.Inspect(journal.Path(f.Path)); err == nil && !f.whole {
			files[i].after = now.State
		}
	}
	d := differ{r.root, earlier}
	files = d.pairSimilar(pairIdentical(classify(files)))
	var text strings.Builder
	for _, f := range files {
		if err := context.Cause(ctx); err != nil {
			return diff{}, err
		}
		d.write(&text, f)
	}
	return diff{text.String(), files, h.gaps}, nil
}

type differ struct {
	root    string
	earlier *journal.Packs
}

// before returns a file's earlier content, or says why it cannot be shown.
func (d differ) before(f File) (content []byte, whyNot string) {
	if !f.before.IsHashed() {
		return nil, whyUnshown(f.before, nil)
	}
	content, err := d.earlier.Get(f.before.Content)
	if err != nil {
		return nil, "its earlier content is no longer kept"
	}
	return content, whyUnshown(f.before, content)
}

// after is like before, for the content that the file has now.
func (d differ) after(f File) (content []byte, whyNot string) {
	if f.after.IsHashed() {
		_, content, _ = view.New(d.root).Inspect(journal.Path(f.Path)) // it was read a moment ago
	}
	return content, whyUnshown(f.after, content)
}

const binary = "binary"

func whyUnshown(s filestate.State, content []byte) string {
	switch {
	case bytes.IndexByte(content, 0) >= 0:
		return binary
	case s.IsUnread() || len(content) > maxDiff:
		return "it is too large to show"
	}
	return ""
}

// pairSimilar takes a removed and an added file for a rename if they have at least half of their lines in common.
func (d differ) pairSimilar(files []File) []File {
	var removed, added []int
	for i, f := range files {
		switch f.Status {
		case Removed:
			removed = append(removed, i)
		case Added:
			added = append(added, i)
		case Modified, Renamed:
		}
	}
	if pairs := len(removed) * len(added); pairs == 0 || pairs > maxRenamePairs {
		return files
	}
	lines := make([]map[string]bool, len(files))
	for _, i := range removed {
		lines[i] = lineSet(d.before(files[i]))
	}
	for _, j := range added {
		lines[j] = lineSet(d.after(files[j]))
		best, bestShare := -1, 0.49
		for _, i := range removed {
			if share := commonShare(lines[i], lines[j]); files[i].Status == Removed && share > bestShare {
				best, bestShare = i, share
			}
		}
		if best >= 0 {
			merge(&files[best], &files[j])
		}
	}
	return dropMerged(files)
}

func lineSet(content []byte, whyNot string) map[string]bool {
	if whyNot != "" {
		return nil
	}
	set := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		set[line] = true
	}
	return set
}

func commonShare(a, b map[string]bool) float64 {
	common := 0
	for line := range a {
		if b[line] {
			common++
		}
	}
	return float64(common) / float64(max(len(a), len(b), 1))
}

func gitMode(s filestate.State) string {
	switch {
	case s.IsLink():
		return "120000"
	case s.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// write adds one file's part, as `git diff` would print it.
func (d differ) write(out *strings.Builder, f File) {
	oldPath := cmp.Or(f.OldPath, f.Path)
	from, to := printable("a/"+strings.TrimPrefix(oldPath, "/")), printable("b/"+strings.TrimPrefix(f.Path, "/"))
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	switch {
	case f.Status == Added:
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %s\n", gitMode(f.after))
	case f.Status == Removed:
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %s\n", gitMode(f.before))
	case gitMode(f.before) != gitMode(f.after):
		fmt.Fprintf(out, "old mode %s\nnew mode %s\n", gitMode(f.before), gitMode(f.after))
	case f.before.Mode != f.after.Mode:
		fmt.Fprintf(out, "old mode 100%03o\nnew mode 100%03o\n", f.before.Mode.Perm(), f.after.Mode.Perm())
	}
	if f.Status == Renamed {
		fmt.Fprintf(out, "rename from %s\nrename to %s\n", printable(oldPath), printable(f.Path))
	}
	if f.before.Content == f.after.Content {
		return
	}
	if out.Len() > maxDiff {
		out.WriteString("Not shown: the diff is too long already\n")
		return
	}
	before, whyNotBefore := d.before(f)
	after, whyNotAfter := d.after(f)
	switch whyNot := cmp.Or(whyNotBefore, whyNotAfter); whyNot {
	case "":
		out.WriteString(strings.ToValidUTF8(udiff.Unified(from, to, string(before), string(after)), "\uFFFD"))
	case binary:
		fmt.Fprintf(out, "Binary files %s and %s differ\n", from, to)
	default:
		fmt.Fprintf(out, "Not shown: %s\n", whyNot)
	}
}

// otherUncommitted returns paragraphs about the files that differ from the last commit and are not among shown.
// Where git cannot say, there are none.
func (r *recorder) otherUncommitted(ctx context.Context, shown []File) (paragraphs []string) {
	if _, err := os.Lstat(filepath.Join(r.root, ".git")); err != nil {
		return nil
	}
	skip := map[journal.Path]bool{}
	for _, f := range shown {
		skip[journal.Path(f.Path)], skip[journal.Path(f.OldPath)] = true, true
	}
	environ := append(r.service.host.Environ(), "GIT_LITERAL_PATHSPECS=1")
	status, _ := git.Output(ctx, r.root, environ, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	var changed []string
	var untracked []journal.Path
	for record := range strings.SplitSeq(string(status), "\x00") {
		const codeSize = len("XY ")
		if len(record) <= codeSize || isWithinAny(journal.Path(record[codeSize:]), skip) {
			continue
		}
		if strings.HasPrefix(record, "??") {
			untracked = append(untracked, journal.Path(record[codeSize:]))
		} else {
			changed = append(changed, record[codeSize:])
		}
	}
	if len(changed) > 0 {
		args := []string{"diff", "HEAD", "-M", "--no-color", "--src-prefix=a/", "--dst-prefix=b/", "--"}
		out, _ := git.Output(ctx, r.root, environ, append(args, changed[:min(len(changed), maxOthers)]...)...)
		text := strings.ToValidUTF8(string(out[:bytes.LastIndexByte(out[:min(len(out), maxDiff)], '\n')+1]), "\uFFFD")
		if text != "" {
			paragraphs = append(paragraphs, "Other files with uncommitted changes:", plain.Fence("diff", text))
		}
		if len(out) > maxDiff || len(changed) > maxOthers {
			paragraphs = append(paragraphs, "There are more; `git diff HEAD` shows all.")
		}
	}
	return addSentence(paragraphs, "Other files that git does not track: %s.", untracked)
}

func isWithinAny(path journal.Path, set map[journal.Path]bool) bool {
	for more := true; more; path, more = path.Parent() {
		if set[path] {
			return true
		}
	}
	return false
}
