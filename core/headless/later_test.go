package headless_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/headless"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
)

func TestALaterTurnThatFailsFailsTheRun(t *testing.T) {
	r := hosttest.New(t, scripted.Say("Started."), scripted.Fail(errors.New("the service is down")))
	r.Mount(&core.Extension{Name: "test", Hooks: core.Hooks{SessionStart: func(_ context.Context, s *core.Session, _ bool) (string, error) {
		release := r.Hold()
		go func() {
			defer release()
			if s.WhenIdle(t.Context()) == nil {
				s.Inject(core.Input{Source: "subagent:explore", Text: "The report."})
			}
		}()
		return "", nil
	}}})
	err := headless.Printer{Stdout: io.Discard, Stderr: io.Discard}.Run(t.Context(), r.Session, headless.Job{Input: core.Input{Text: "go"}})
	r.Has(fmt.Sprint(err), "subagent:explore", "the service is down")
}
