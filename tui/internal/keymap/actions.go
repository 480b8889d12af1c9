package keymap

import "strconv"

// Action is something that a chord can do. Its value is its key under [keymap].
type Action string

// The actions. [Actions] describes each.
const (
	NewSession      Action = "new_session"
	CloseSession    Action = "close_session"
	NextSession     Action = "next_session"
	PreviousSession Action = "previous_session"
	MissionControl  Action = "mission_control"
	CommandPalette  Action = "command_palette"
	Notifications   Action = "notifications"
	Jobs            Action = "jobs"
	SelectModel     Action = "select_model"
	SelectEffort    Action = "select_effort"
	CycleMode       Action = "cycle_mode"
	Interrupt       Action = "interrupt"
	Cancel          Action = "cancel"
	Help            Action = "help"
	Suspend         Action = "suspend"
	Quit            Action = "quit"

	PageUp         Action = "page_up"
	PageDown       Action = "page_down"
	ScrollUp       Action = "scroll_up"
	ScrollDown     Action = "scroll_down"
	ScrollTop      Action = "scroll_top"
	ScrollBottom   Action = "scroll_bottom"
	PreviousPrompt Action = "previous_prompt"
	NextPrompt     Action = "next_prompt"
	ToggleDetails  Action = "toggle_details"
	Search         Action = "search"
	CopyReply      Action = "copy_reply"

	Submit          Action = "submit"
	Newline         Action = "newline"
	Complete        Action = "complete"
	HistorySearch   Action = "history_search"
	ExternalEditor  Action = "external_editor"
	PasteImage      Action = "paste_image"
	Up              Action = "cursor_up"
	Down            Action = "cursor_down"
	Left            Action = "cursor_left"
	Right           Action = "cursor_right"
	WordLeft        Action = "word_left"
	WordRight       Action = "word_right"
	LineStart       Action = "line_start"
	LineEnd         Action = "line_end"
	DeleteLeft      Action = "delete_left"
	DeleteRight     Action = "delete_right"
	DeleteWordLeft  Action = "delete_word_left"
	DeleteWordRight Action = "delete_word_right"
	DeleteToEnd     Action = "delete_to_end"
	ClearDraft      Action = "clear_draft"
	Yank            Action = "yank"
	UndoEdit        Action = "undo_edit"

	QueueMessage Action = "queue_message"
	ToBackground Action = "send_to_background"

	Yes        Action = "answer_yes"
	ForSession Action = "answer_session"
	Always     Action = "answer_always"
	No         Action = "answer_no"
	Instead    Action = "answer_instead"
	Save       Action = "dialog_save"

	jumpPrefix = "jump_to_session_"
)

// JumpTo returns the action that goes to session n.
func JumpTo(n int) Action { return Action(jumpPrefix + strconv.Itoa(n)) }

// Jump returns n, from 1 to 9, if a is jump_to_session_n, and otherwise 0.
func (a Action) Jump() int {
	if len(a) != len(jumpPrefix)+1 || a[:len(jumpPrefix)] != jumpPrefix {
		return 0
	}
	return int(a[len(jumpPrefix)] - '0')
}

// yields reports whether a gives its chord up to another action without a complaint: users' keymaps that
// are older than a may use the chord already.
func (a Action) yields() bool { return a == Jobs || a == PasteImage || a == ForSession || a == Instead }

// The groups of actions. A chord in Turn or Dialogs may also be in another group, over which it wins where it applies.
const (
	Sessions   = "Sessions"
	Transcript = "Transcript"
	Editor     = "Editor"
	Turn       = "During a turn"
	Dialogs    = "Dialogs"
)

// Info describes an action.
type Info struct {
	Action Action
	Group  string
	// Default holds chords, separated by spaces.
	Default string
	Help    string
}

// Actions lists every action.
func Actions() []Info {
	all := []Info{
		{Interrupt, Sessions, "Esc", "Interrupt the turn, or close what is open; twice to rewind"},
		{Cancel, Sessions, "Ctrl+C", "Clear the draft, else interrupt; twice to quit"},
		{CommandPalette, Sessions, "Cmd+P Ctrl+X", "Open the command palette"},
		{SelectModel, Sessions, "Ctrl+L", "Choose the model"},
		{SelectEffort, Sessions, "Cmd+E", "Choose the reasoning effort"},
		{CycleMode, Sessions, "Shift+Tab", "Switch the permission mode"},
		{NewSession, Sessions, "Cmd+N", "Open another session"},
		{CloseSession, Sessions, "Cmd+W", "Close this session"},
		{NextSession, Sessions, "Cmd+Period", "Go to the next session"},
		{PreviousSession, Sessions, "Cmd+Comma", "Go to the previous session"},
		{MissionControl, Sessions, "Cmd+M", "Open mission control"},
		{Notifications, Sessions, "Cmd+I", "List the notifications"},
		{Jobs, Sessions, "Cmd+J", "Show the commands that run in the background"},
		{Help, Sessions, "F1", "Show commands and keys"},
		{Suspend, Sessions, "Ctrl+Z", "Suspend kcode"},
		{Quit, Sessions, "Ctrl+Q", "Quit"},
	}
	for n := 1; n <= 9; n++ {
		digit := strconv.Itoa(n)
		all = append(all, Info{JumpTo(n), Sessions, "Cmd+" + digit, "Go to session " + digit})
	}
	return append(all, []Info{
		{ToggleDetails, Transcript, "Ctrl+O", "Expand or fold tool output and thinking"},
		{Search, Transcript, "Ctrl+S", "Search the transcript"},
		{CopyReply, Transcript, "Cmd+Y", "Copy the last reply"},
		{PageUp, Transcript, "PageUp", "Scroll up a page"},
		{PageDown, Transcript, "PageDown", "Scroll down a page"},
		{ScrollUp, Transcript, "Shift+Up", "Scroll up a line"},
		{ScrollDown, Transcript, "Shift+Down", "Scroll down a line"},
		{ScrollTop, Transcript, "Ctrl+Home", "Scroll to the start"},
		{ScrollBottom, Transcript, "Ctrl+End", "Scroll to the end"},
		{PreviousPrompt, Transcript, "Ctrl+Up", "Scroll to the previous prompt"},
		{NextPrompt, Transcript, "Ctrl+Down", "Scroll to the next prompt"},

		{Submit, Editor, "Enter", "Send the draft"},
		{Newline, Editor, "Shift+Enter Alt+Enter Ctrl+J", "Start a new line"},
		{Complete, Editor, "Tab", "Accept the completion"},
		{HistorySearch, Editor, "Ctrl+R", "Search earlier prompts"},
		{ExternalEditor, Editor, "Ctrl+G", "Edit the draft in $EDITOR"},
		{PasteImage, Editor, "Ctrl+V Cmd+V", "Attach the image in the clipboard"},
		{Up, Editor, "Up Ctrl+P", "Up a line, or the previous prompt"},
		{Down, Editor, "Down Ctrl+N", "Down a line, or the next prompt"},
		{Left, Editor, "Left Ctrl+B", "Left a character"},
		{Right, Editor, "Right Ctrl+F", "Right a character"},
		{WordLeft, Editor, "Alt+B Alt+Left Ctrl+Left", "Left a word"},
		{WordRight, Editor, "Alt+F Alt+Right Ctrl+Right", "Right a word"},
		{LineStart, Editor, "Home Ctrl+A", "To the start of the line"},
		{LineEnd, Editor, "End Ctrl+E", "To the end of the line"},
		{DeleteLeft, Editor, "Backspace Shift+Backspace Ctrl+H", "Delete the character before"},
		{DeleteRight, Editor, "Delete Ctrl+D", "Delete the character after"},
		{DeleteWordLeft, Editor, "Ctrl+W Alt+Backspace Ctrl+Backspace", "Cut the word before"},
		{DeleteWordRight, Editor, "Alt+D Ctrl+Delete", "Cut the word after"},
		{DeleteToEnd, Editor, "Ctrl+K", "Cut to the end of the line"},
		{ClearDraft, Editor, "Ctrl+U", "Cut the whole draft"},
		{Yank, Editor, "Ctrl+Y", "Put back what was cut"},
		{UndoEdit, Editor, "Ctrl+_ Ctrl+Minus Ctrl+Slash", "Undo the last edit"},

		{QueueMessage, Turn, "Tab", "Send the draft once the turn has ended"},
		{ToBackground, Turn, "Ctrl+B Cmd+Z", "Send the running command to the background"},

		{Yes, Dialogs, "Y", "Yes, or allow once"},
		{ForSession, Dialogs, "S", "Allow for this session"},
		{Always, Dialogs, "A", "Allow, and save a rule"},
		{No, Dialogs, "N", "No, or refuse"},
		{Instead, Dialogs, "Tab", "Refuse, and say what to do instead"},
		{Save, Dialogs, "Ctrl+S", "Accept a text of many lines"},
	}...)
}
