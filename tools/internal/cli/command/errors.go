package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// ErrReported fails a command that has already said why.
var ErrReported = errors.New("failed")

// ExitStatus returns the status for a command's error: 2 for bad usage or settings, 1 for any other.
func ExitStatus(err error) int {
	_, bad := errors.AsType[*wiring.UsageError](err)
	switch {
	case err == nil:
		return 0
	case bad || errors.Is(err, provider.ErrNoKey):
		return 2
	}
	return 1
}

// Usage marks an error as bad usage or settings. It returns nil for nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return &wiring.UsageError{Err: err}
}

// Misuse is [Usage], with a pointer to the command's help.
func Misuse(cmd *cobra.Command, err error) error {
	return Usage(fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath()))
}

// WrongArgs returns the error for too many arguments, or too few.
func WrongArgs(cmd *cobra.Command) error {
	return Misuse(cmd, fmt.Errorf("the usage is `%s`", strings.TrimSuffix(cmd.UseLine(), " [flags]")))
}
