package tool

// Keep says what becomes of a tool's results when the conversation is made smaller. With the zero value they
// are cleared once they are old, and then summarised. It is for kcode's own modules, and may change in any release.
type Keep int

// The ways to keep results. Neither kind is ever cleared.
const (
	// KeepSkills is for results that are instructions. After a summary the model gets the latest one for
	// each set of arguments again.
	KeepSkills Keep = iota + 1
	// KeepTodoList is for a result that lists the model's tasks, each on a line that starts with "[ ] ", "[>] "
	// or "[x] ". After a summary the model gets the latest one again.
	KeepTodoList
)
