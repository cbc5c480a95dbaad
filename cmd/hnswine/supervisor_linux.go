package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// A process cannot clean up after its own SIGKILL, which is how go test and exec.CommandContext end one. So hnswine
// leaves the work to a second copy of itself, the supervisor, and keeps a pipe to it. Each byte in the pipe is a
// signal to pass on, and the end of the pipe means that hnswine was killed.

const (
	supervisorName = "hnswine-supervisor"
	relayFD        = 3 // the first of exec.Cmd.ExtraFiles
)

func isSupervisor() bool {
	return os.Args[0] == supervisorName
}

// delegate runs the supervisor and returns its exit status.
func delegate(command []string) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	relayOut, relayIn, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer relayOut.Close()
	defer relayIn.Close()
	go func(signals <-chan os.Signal) {
		for sig := range signals {
			_, _ = relayIn.Write([]byte{byte(sig.(syscall.Signal))}) // This fails only once the run is over.
		}
	}(catchSignals())

	supervisor := exec.Command(self, command...)
	supervisor.Args[0] = supervisorName
	supervisor.Stdin = os.Stdin
	supervisor.Stdout = os.Stdout
	supervisor.Stderr = os.Stderr
	supervisor.ExtraFiles = []*os.File{relayOut}
	// A signal to the caller's whole process group must not kill the supervisor, or reach the program twice.
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = supervisor.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	if err != nil {
		return 0, fmt.Errorf("supervisor: %w", err)
	}
	return 0, nil
}

// relayedSignals gives the supervisor the signals that hnswine got, and any that are sent to the supervisor itself.
func relayedSignals() <-chan syscall.Signal {
	syscall.CloseOnExec(relayFD)
	relay := os.NewFile(relayFD, "relay")
	signals := make(chan syscall.Signal)
	go func() {
		var number [1]byte
		for {
			_, err := relay.Read(number[:])
			if err != nil {
				signals <- syscall.SIGKILL
				return
			}
			signals <- syscall.Signal(number[0])
		}
	}()
	go func(own <-chan os.Signal) {
		for sig := range own {
			signals <- sig.(syscall.Signal)
		}
	}(catchSignals())
	return signals
}

// catchSignals diverts the signals that ask a process to end.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}
