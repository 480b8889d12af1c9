package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// maxPiped is several times what any model's window holds.
const maxPiped = 16 << 20

// ReadPiped returns standard input as text, unless that is a terminal.
func (e *Env) ReadPiped(ctx context.Context) (string, error) {
	if IsTerminal(e.Stdin) {
		return "", nil
	}
	slow := time.AfterFunc(5*time.Second, func() {
		fmt.Fprintln(e.Stderr, "kcode: waiting for the piped input to end; if there is none, add </dev/null")
	})
	defer slow.Stop()
	data, err := e.readBytes(ctx, maxPiped+1)
	if err != nil {
		return "", err
	}
	if len(data) > maxPiped {
		return "", Usage(errors.New("the piped input is over the limit of 16 MiB; save it to a file and name that in the prompt"))
	}
	text, err := textfile.Decode("the piped input", data)
	if err != nil {
		// A log with one stray byte is still worth reading.
		e.Warn(fmt.Sprintf("%v; what is not text was replaced with \ufffd", err))
		return textfile.Lossy(data), nil
	}
	return string(text), nil
}

// ReadInput returns standard input, which must be text of at most limit bytes.
func (e *Env) ReadInput(ctx context.Context, limit int) (string, error) {
	text, err := UntilDone(ctx, func() ([]byte, error) { return textfile.ReadFrom("standard input", e.Stdin, limit) })
	return string(text), err
}

func (e *Env) readBytes(ctx context.Context, limit int64) ([]byte, error) {
	return UntilDone(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(e.Stdin, limit)) })
}

// UntilDone lets Ctrl+C end the wait for a read, which cannot be cancelled and ends with the process.
func UntilDone[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
