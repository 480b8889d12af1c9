package cli

import (
	"context"
	"errors"
)

func (a *app) runTUI(context.Context, *agentFlags) error {
	return usage(errors.New(`give a prompt with -p, as in kcode -p "fix the failing test"`))
}
