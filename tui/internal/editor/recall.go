package editor

// Recall walks an editor through earlier prompts. The zero value stands at the draft.
type Recall struct {
	back  int
	texts map[int]string // the draft, and each prompt as the user left it
}

// Step moves to an older (1) or a newer (-1) one of prompts, and reports whether there was one.
func (r *Recall) Step(e *Editor, prompts []string, step int) bool {
	to := r.back + step
	if to < 0 || to > len(prompts) {
		return false
	}
	if r.texts == nil {
		r.texts = map[int]string{}
	}
	r.texts[r.back], r.back = e.Text(), to
	text, seen := r.texts[to]
	if !seen {
		text = prompts[len(prompts)-to]
	}
	e.Set(text)
	return true
}

// End returns to the zero value. It returns the draft in full if a recalled prompt still stands in its place, and else "".
func (r *Recall) End(e *Editor) (draft string) {
	if r.back > 0 {
		draft = e.expand(r.texts[0])
	}
	*r = Recall{}
	return draft
}
