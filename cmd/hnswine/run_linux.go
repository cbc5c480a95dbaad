package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// run returns the exit status of the Windows command.
func run(command []string) (int, error) {
	if runtime.GOARCH != "amd64" {
		return 0, fmt.Errorf("%s is not supported: hnswine runs only on amd64", runtime.GOARCH)
	}
	if !isSupervisor() {
		return delegate(command)
	}
	return supervise(command, relayedSignals())
}

// supervise makes a machine, runs the command on it, and leaves nothing of either.
func supervise(command []string, signals <-chan syscall.Signal) (status int, err error) {
	if err := adoptOrphans(); err != nil {
		return 0, err
	}
	var template string
	interrupt, err := untilSignal(signals, func(ctx context.Context) (err error) {
		template, err = cachedTemplate(ctx)
		return err
	})
	if interrupt != 0 {
		return signalStatus(interrupt), nil
	}
	if err != nil {
		return 0, err
	}

	dir, err := os.MkdirTemp("", "hnswine-")
	if err != nil {
		return 0, err
	}
	defer func() {
		err = errors.Join(err, killDescendants(), os.RemoveAll(dir))
	}()
	prefix, err := newPrefix(dir, template, os.Getenv("HNSWINE_C"))
	if err != nil {
		return 0, err
	}

	program := exec.Command("wine", command...)
	program.Env = wineEnvironment(prefix)
	program.Stdin = os.Stdin
	program.Stdout = os.Stdout
	program.Stderr = os.Stderr
	if err := program.Start(); err != nil {
		return 0, err
	}
	go passSignals(signals, program.Process)
	return reapUntil(program.Process.Pid)
}

// untilSignal does some work, and cancels it if a signal comes. It returns that signal, or 0.
func untilSignal(signals <-chan syscall.Signal, work func(context.Context) error) (syscall.Signal, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan error)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return 0, err
	case sig := <-signals:
		cancel()
		return sig, <-done
	}
}

func passSignals(signals <-chan syscall.Signal, program *os.Process) {
	for sig := range signals {
		if sig == syscall.SIGQUIT {
			// Wine takes SIGQUIT to mean the end of one thread, which would leave the program hanging.
			sig = syscall.SIGKILL
		}
		_ = program.Signal(sig) // It may have ended already.
	}
}
