package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/patch"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
)

// apply_patch changes no file itself. It works out what the patch makes of each file, and has the host
// run one fs_edit or fs_write for each. Rules, gates, hooks, shadows and undo thus need to know no more
// than those two tools. All the calls are approved before the first one runs, and if one then fails,
// the files before it are put back.

const (
	patchName     = model.ApplyPatch
	maxPatchFiles = 500
)

const patchDescription = `Add, change, move and delete files with a patch. It is applied whole or not at all.
*** Begin Patch
*** Update File: path
*** Move to: new path (optional)
@@ a line above, such as the function's first (optional)
 unchanged line
-old line
+new line
*** Add File: path
+line
*** Delete File: path
*** End Patch
Give about three unchanged lines on each side. They must match exactly, without fs_read's line numbers.`

type patchArgs struct {
	Input string `json:"input"`
}

func (s *Set) patchTool() tool.Tool {
	return tool.Tool{
		Name:        patchName,
		View:        tool.View{Title: "Patch", Failure: patchCause},
		NeedsTrust:  true,
		Description: patchDescription,
		Schema:      builtin.Object(`"input":{"type":"string"}`, "input"),
		FreeForm:    true,
		Relays:      true,
		Effects:     func(tool.Call) ([]tool.Effect, error) { return []tool.Effect{{Kind: tool.Use}}, nil },
		Run:         tool.Func(s.applyPatch),
	}
}

// Offer returns the tools with the one for editing that the model was trained on. An agent that may not
// use fs_edit gets neither.
func (s *Set) Offer(info model.Info, tools []tool.Tool) []tool.Tool {
	isOwnPatch := func(t tool.Tool) bool { return t.Name == patchName && t.Relays }
	taken := slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Name == patchName && !t.Relays })
	tools = slices.DeleteFunc(tools, isOwnPatch)
	edit := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == editName })
	if info.EditTool != patchName || edit < 0 || taken {
		return tools
	}
	source := tools[edit].Source
	tools[edit] = s.patchTool()
	tools[edit].Source = source
	for i := range tools {
		if tools[i].Name == writeName {
			tools[i].Description = strings.ReplaceAll(tools[i].Description, editName, patchName)
		}
	}
	return tools
}

// OtherEditTool returns apply_patch for fs_edit, fs_edit for apply_patch, and otherwise "".
func OtherEditTool(name string) string {
	switch name {
	case editName:
		return patchName
	case patchName:
		return editName
	}
	return ""
}

// step is a patch's change to one file, and the call that stands for it.
type step struct {
	change
	// given is the path as the patch writes it.
	given string
	args  pathArgs
	// closed marks a file that needs approval to be read. Nothing may tell what it holds before its call
	// is approved, so args has only the patch's own lines, and fault waits for that call.
	closed bool
	fault  error
}

// patchRun is a patch on its way through the host, whose calls find it in their context. Their arguments
// alone could not say to remove a file, nor hold bytes that are not text.
type patchRun struct {
	steps []*step
	mu    sync.Mutex
	made  []change
}

type patchRunKey struct{}

// stepOf returns the step that a call stands for. That is nil unless a patch made the call, and no gate
// has altered it.
func stepOf(ctx context.Context, args pathArgs) *step {
	run, _ := ctx.Value(patchRunKey{}).(*patchRun)
	if run == nil {
		return nil
	}
	if i := slices.IndexFunc(run.steps, func(s *step) bool { return s.args == args }); i >= 0 {
		return run.steps[i]
	}
	return nil
}

// noteMade tells the patch under way, if there is one, of a change that it may have to take back.
func noteMade(ctx context.Context, c change) {
	if run, _ := ctx.Value(patchRunKey{}).(*patchRun); run != nil {
		run.mu.Lock()
		defer run.mu.Unlock()
		run.made = append(run.made, c)
	}
}

// planned returns the step's change, provided that the file is as it was when the patch was read.
func (s *step) planned(now change) (change, error) {
	switch {
	case s.fault != nil:
		return now, s.fault
	case now.path != s.path || !now.before.equal(s.before):
		return now, fmt.Errorf("%s changed while the patch was on its way; read it again", now.name)
	}
	return s.change, nil
}

func (s *Set) applyPatch(ctx context.Context, call tool.Call, args patchArgs) (tool.Result, error) {
	files, err := patch.Parse(args.Input)
	if err != nil {
		return tool.Result{}, fmt.Errorf("nothing was changed: %w", err)
	}
	if len(files) > maxPatchFiles {
		return tool.Result{}, fmt.Errorf("nothing was changed: a patch may name %d files at most", maxPatchFiles)
	}
	steps, err := s.planPatch(ctx, call, files)
	if err != nil {
		return tool.Result{}, fmt.Errorf("nothing was changed: %w", err)
	}
	calls := make([]tool.Call, len(steps))
	for i, step := range steps {
		calls[i] = step.call(call.Caller)
	}
	run := &patchRun{steps: steps}
	results, failed := s.options.CallTogether(context.WithValue(ctx, patchRunKey{}, run), calls)
	if failed >= 0 {
		text := "nothing was changed: " + results[failed].Text
		if err := run.putBack(context.WithoutCancel(ctx), call, results); err != nil {
			text = fmt.Sprintf("the patch was applied in part: %s\n%v", results[failed].Text, err)
		}
		return tool.Result{Text: text, IsError: true, Denied: results[failed].Denied}, nil
	}
	var all tool.Result
	for i, result := range results {
		all.Text += result.Text + "\n"
		if _, err := os.Lstat(steps[i].path); err == nil && !steps[i].after.exists {
			all.Text += fmt.Sprintf("[%s was not deleted: a plugin changed or took over the call]\n", steps[i].name)
		}
		all.Diff += result.Diff
		all.Images = append(all.Images, result.Images...)
	}
	return all, nil
}

func (s *step) call(caller string) tool.Call {
	name := writeName
	if _, isEdit := s.args.(editArgs); isEdit {
		name = editName
	}
	args, _ := json.Marshal(s.args) // they hold only text
	return tool.Call{Name: name, Args: args, Caller: caller}
}

// staysChanged follows the name of a file that could not be put back.
const staysChanged = " stays changed: "

// patchCause is [builtin.Cause], but keeps the lines that tell which files a failed patch has left changed.
func patchCause(failure string) string {
	lines := strings.Split(failure, "\n")
	left := slices.DeleteFunc(lines[1:], func(line string) bool { return !strings.Contains(line, staysChanged) })
	return strings.Join(append([]string{builtin.Cause(failure)}, left...), "\n")
}

// putBack takes back what the calls changed.
func (r *patchRun) putBack(ctx context.Context, call tool.Call, results []tool.Result) error {
	r.mu.Lock()
	made := slices.Clone(r.made)
	r.mu.Unlock()
	// A plugin that shadows a tool may have written the file itself.
	for i, step := range r.steps {
		if !results[i].IsError && len(results[i].Changes) == 0 {
			made = slices.Insert(made, 0, step.change)
		}
	}
	var problems []error
	for _, c := range slices.Backward(made) {
		restored, err := c.update(ctx, call, func(now change) (change, error) {
			now.after = c.before
			return now, nil
		})
		if err != nil {
			problems = append(problems, fmt.Errorf("%s%s%w", c.name, staysChanged, err))
			continue
		}
		if !restored.stale(call) {
			call.ReadHashes.Set(c.path, digest(c.before.bytes))
		}
	}
	return errors.Join(problems...)
}
