package tool

// View says how a front end shows a tool's calls to a person. With the zero value it shows the tool's
// name, and the text that the model gets.
type View struct {
	// Title stands in place of the name, such as "Edit" for fs_edit.
	Title string
	// Format says what kind of thing a result is.
	Format Format
	// Text, if set, turns a result's text into what a person wants of it: without its envelope, and
	// without advice that is meant for the model.
	Text func(result string) string
	// Failure, if set, turns the text of an error into its cause alone. A front end may show that until the
	// person asks for details.
	Failure func(result string) string
}

// Format is a way to show a call's result.
type Format int

// The formats.
const (
	// Plain shows the text as it is.
	Plain Format = iota
	// Markdown lays the text out.
	Markdown
	// Lookup says that the text matters to the model alone, as a file that was read does.
	Lookup
	// Search is a [Lookup] whose text lists what was found.
	Search
	// Checklist shows the "items" of the structured result, or else of the arguments. Each has a "text",
	// and a "status" of "pending", "in_progress" or "done".
	Checklist
)
