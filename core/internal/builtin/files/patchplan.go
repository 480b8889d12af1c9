package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/patch"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/core/tool"
)

// patchPlan is the files as a patch leaves them. A patch may name one file several times.
type patchPlan struct {
	set   *Set
	call  tool.Call
	steps []*step
}

// planPatch returns one step for each file that the patch changes. Removals come last, since a removed
// file cannot be put back with its links and attributes.
func (s *Set) planPatch(ctx context.Context, call tool.Call, files []patch.File) ([]*step, error) {
	p := patchPlan{set: s, call: call}
	for _, file := range files {
		if err := p.add(ctx, file); err != nil {
			return nil, err
		}
	}
	var kept, removed []*step
	for _, step := range p.steps {
		step.describe()
		switch {
		case step.before.equal(step.after) && !step.closed:
		case step.after.exists || step.closed && !step.before.exists:
			kept = append(kept, step)
		default:
			removed = append(removed, step)
		}
	}
	if len(kept)+len(removed) == 0 {
		return nil, errors.New("the patch leaves each file as it is")
	}
	return append(kept, removed...), nil
}

// stepFor returns the step for a path, whose after is the file as the patch has left it so far.
func (p *patchPlan) stepFor(ctx context.Context, path string) (*step, error) {
	c, err := p.set.load(p.call, path)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(p.steps, func(s *step) bool { return s.path == c.path }); i >= 0 {
		return p.steps[i], nil
	}
	c.after = c.before
	p.steps = append(p.steps, &step{change: c, given: path, closed: !p.set.options.MayRead(ctx, c.path)})
	return p.steps[len(p.steps)-1], nil
}

func (p *patchPlan) add(ctx context.Context, file patch.File) error {
	s, err := p.stepFor(ctx, file.Path)
	if err != nil {
		return err
	}
	err = p.changeContent(s, file)
	if s.closed {
		s.args = ownArguments(file)
	}
	if s.closed && s.fault == nil {
		s.fault = err
	}
	if err != nil && !s.closed {
		return err
	}
	if file.Action == patch.Delete || file.MoveTo != "" {
		return p.moveOrRemove(ctx, s, file)
	}
	return nil
}

func (p *patchPlan) changeContent(s *step, file patch.File) error {
	if file.Action != patch.Add && !s.after.exists {
		return s.missing(p.call)
	}
	var bytes string
	var err error
	_, seen := p.call.ReadHashes.Get(s.path)
	switch {
	case file.Action == patch.Add && s.stale(p.call):
		return s.staleError()
	case file.Action == patch.Add && s.after.exists && (!seen || !s.after.equal(s.before)):
		return fmt.Errorf("%s exists, so it cannot be added; update it, or delete it earlier in the patch if you mean to replace it", s.name)
	case file.Action == patch.Add:
		bytes, _, err = change{target: s.target, before: s.before}.rewritten(p.call, file.Content)
	case len(file.Hunks) > 0:
		bytes, err = p.withHunks(s, file.Hunks)
	default:
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	s.after.exists, s.after.bytes, s.after.mode = true, bytes, cmp.Or(s.after.mode, 0o666)
	return nil
}

// ownArguments describes a part of a patch with no more than its own lines.
func ownArguments(file patch.File) pathArgs {
	if file.Action != patch.Update {
		return writeArgs{Path: file.Path, Content: file.Content}
	}
	var from, to strings.Builder
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			if line.Mark != '+' {
				from.WriteString(line.Text + "\n")
			}
			if line.Mark != '-' {
				to.WriteString(line.Text + "\n")
			}
		}
	}
	return editArgs{Path: file.Path, Old: from.String(), New: to.String()}
}

func (p *patchPlan) moveOrRemove(ctx context.Context, s *step, file patch.File) error {
	if _, err := os.Readlink(paths.Abs(p.call.Dir, p.set.options.UserHome, file.Path)); err == nil {
		return fmt.Errorf("%s is a symbolic link; move or remove it with bash", file.Path)
	}
	if file.MoveTo != "" {
		to, err := p.stepFor(ctx, file.MoveTo)
		switch {
		case err != nil:
			return err
		case to == s:
			return nil
		case to.after.exists:
			return fmt.Errorf("%s exists, so %s cannot move there; delete it earlier in the patch if you mean to replace it", to.name, s.name)
		case s.closed:
			return fmt.Errorf("%s needs approval to be read, which a new name would get round; move it with bash", s.name)
		}
		to.after, to.closed = s.after, false // all that it will hold may be read
		to.after.movedFrom = cmp.Or(s.after.movedFrom, s.path)
	}
	s.after = state{}
	return nil
}

// withHunks returns the bytes that hunks make of the step's file.
func (p *patchPlan) withHunks(s *step, hunks []patch.Hunk) (string, error) {
	text, err := textOf(s.after.bytes)
	if err != nil {
		return "", err
	}
	text, _, err = editText(p.call, s.path, text, func(text string) (string, error) { return applyHunks(text, hunks) })
	if err != nil {
		return "", err
	}
	return bytesLike(s.after.bytes, text)
}

// applyHunks keeps a byte-order mark, and the lack of a last line end.
func applyHunks(whole string, hunks []patch.Hunk) (string, error) {
	text := textfile.TrimBOM(whole)
	mark := whole[:len(whole)-len(text)]
	open := text != "" && !strings.HasSuffix(text, "\n")
	if open {
		text += lastLineEnd(text)
	}
	view := viewOf(text)
	var lines []string
	offsets := []int{0}
	for line := range strings.Lines(view) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
		offsets = append(offsets, offsets[len(offsets)-1]+len(line))
	}
	edits, err := patch.Locate(lines, hunks)
	if missed, ok := errors.AsType[*patch.MissError](err); ok {
		return "", miss(view, strings.Join(missed.Lines, "\n")+"\n", "", fmt.Sprint("hunk ", missed.Hunk))
	}
	if err != nil {
		return "", err
	}
	replacements := make([]replacement, len(edits))
	for i, edit := range edits {
		replacements[i] = replacement{offsets[edit.Start], offsets[edit.End], strings.Join(append(edit.Lines, ""), "\n")}
	}
	text, err = splice(text, view, replacements)
	if open {
		text = strings.TrimSuffix(text, lastLineEnd(text))
	}
	return mark + text, err
}

func lastLineEnd(text string) string {
	if i := strings.LastIndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// describe sets the step's summary, and the arguments with which fs_edit or fs_write does the same.
func (s *step) describe() {
	before, after := viewOf(s.before.text()), viewOf(s.after.text())
	switch {
	case !s.after.exists:
		s.summary = fmt.Sprintf("Deleted %s.", s.name)
	case !s.before.exists:
		s.summary = fmt.Sprintf("Created %s (%s).", s.name, plain.Count(lineCount(after), "line"))
	default:
		s.summary = fmt.Sprintf("Edited %s.", s.name)
	}
	switch {
	case s.closed:
	case s.after.exists && before != "" && before != after:
		from, to := differingLines(before, after)
		s.args = editArgs{Path: s.given, Old: from, New: to}
	default:
		s.args = writeArgs{Path: s.given, Content: after}
	}
}

// differingLines returns the lines of before from the first difference to the last, with enough around
// them to be found only once, and what stands in their place in after.
func differingLines(before, after string) (from, to string) {
	r := replacement{0, len(before), after}.narrowed(before)
	for margin := 0; ; margin = cmp.Or(2*margin, 64) {
		start := strings.LastIndexByte(before[:max(r.start-margin, 0)], '\n') + 1
		end := min(r.end+margin, len(before))
		if i := strings.IndexByte(before[end:], '\n'); i >= 0 {
			end += i + 1
		} else {
			end = len(before)
		}
		from = before[start:end]
		if from != "" && strings.Index(before, from) == start && !strings.Contains(before[start+1:], from) {
			return from, before[start:r.start] + r.text + before[r.end:end]
		}
	}
}
