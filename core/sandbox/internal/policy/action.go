package policy

// Need is a use that is not free.
type Need struct {
	Use
	Class Class
}

// Action is what one system call needs. Either all of it is permitted, or the call is refused.
type Action struct {
	Needs []Need
	// From and To are set for a rename that undo can take back by renaming, since nothing that it moves
	// comes to be free to change.
	From, To string
}
