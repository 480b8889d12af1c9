package access

import "encoding/json"

// MarshalJSON lets the rules of a command that outlives kcode be handed to another process. The form is
// stored nowhere.
func (r Rule) MarshalJSON() ([]byte, error) {
	return json.Marshal([...]string{r.name, r.pattern, r.root, r.origin})
}

// UnmarshalJSON reads what [Rule.MarshalJSON] wrote.
func (r *Rule) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[...]*string{&r.name, &r.pattern, &r.root, &r.origin})
}
