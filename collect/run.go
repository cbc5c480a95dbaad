package collect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// Runner runs a program without a shell, and writes its standard output to w.
type Runner func(ctx context.Context, w io.Writer, program string, args ...string) error

// Exec is the [Runner] for real programs. Its error includes the end of their standard error.
func Exec(ctx context.Context, w io.Writer, program string, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = w, &stderr, time.Second
	err := cmd.Run()
	lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
	if last := strings.TrimSpace(lines[len(lines)-1]); err != nil && last != "" {
		return fmt.Errorf("%s (%w)", last, err)
	}
	return err
}

// stream runs a program under a time limit, and hands its output to read as it comes.
func stream(ctx context.Context, run Runner, limit time.Duration, read func(io.Reader) error, program string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	r, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := run(ctx, w, program, args...)
		done <- errors.Join(err, w.Close())
	}()
	readErr := read(r)
	_, _ = io.Copy(io.Discard, r) // lets the program finish; the pipe never fails
	switch err := <-done; {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("no answer within %v: %w", limit, ctx.Err())
	case err != nil:
		return err
	}
	return readErr
}
