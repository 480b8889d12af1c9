package policy

import "slices"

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

// Strict returns those of the needs that take more than a copy of build output.
func Strict(needs []Need) []Need {
	return slices.DeleteFunc(slices.Clone(needs), func(need Need) bool { return need.Class == Output })
}
