package appearance

import (
	"errors"

	"kcode.invalid/kcode.git/core/support/record"
)

const choiceVersion = 1

// choice is a theme that was picked, and the setting that it was picked over. It lapses when that setting
// changes, so that whichever the user did last counts.
type choice struct {
	Version int    `json:"version"`
	Theme   string `json:"theme"`
	Over    string `json:"over"`
}

func readChoice(path string) (c choice, err error) {
	if err := record.Read(path, choiceVersion, &c); err != nil {
		return choice{}, err
	}
	return c, nil
}

// writeChoice replaces a damaged file, but not one of a later release.
func writeChoice(path string, c choice) error {
	if _, err := readChoice(path); err != nil && !errors.Is(err, record.ErrDamaged) {
		return err
	}
	return record.Write(path, c)
}
