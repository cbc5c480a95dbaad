package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of any descendant that loses its own. Wine detaches its server, its
// services and every Windows child, and this is what keeps them within reach.
func adoptOrphans() error {
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return os.NewSyscallError("prctl", err)
}

// reapUntil collects children as they end, adopted ones too, and returns the exit status of the given one.
func reapUntil(pid int) (int, error) {
	for {
		ended, status, err := reap()
		if err != nil {
			return 0, err
		}
		if ended != pid {
			continue
		}
		if status.Signaled() {
			return signalStatus(status.Signal()), nil
		}
		return status.ExitStatus(), nil
	}
}

// signalStatus is the exit status by which a shell reports that a signal ended a process.
func signalStatus(sig syscall.Signal) int {
	return 128 + int(sig)
}

// reap collects any one child.
func reap() (int, syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if !errors.Is(err, syscall.EINTR) {
			return pid, status, os.NewSyscallError("wait4", err)
		}
	}
}

// killDescendants returns when this process has no descendant left.
//
// It signals only children, whose IDs cannot pass to another process before they are collected here.
// Their own children are then adopted, and go in the next round.
func killDescendants() error {
	for {
		pids, err := children()
		if err != nil {
			return err
		}
		if len(pids) == 0 {
			return nil
		}
		for _, pid := range pids {
			err := syscall.Kill(pid, syscall.SIGKILL)
			if err != nil {
				return fmt.Errorf("kill process %d: %w", pid, err)
			}
		}
		for range pids {
			_, _, err := reap()
			if err != nil {
				return err
			}
		}
	}
}

func children() ([]int, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	self := os.Getpid()
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && parentOf(pid) == self {
			pids = append(pids, pid)
		}
	}
	return pids, nil
}

// parentOf returns 0 for a process that is gone.
func parentOf(pid int) int {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	// The line begins "pid (name) state parent", and the name may hold spaces and brackets.
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	fields := strings.Fields(string(afterName))
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(fields[1])
	return parent
}
