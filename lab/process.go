package lab

import (
	"bytes"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// Process is a Windows program that runs in the background.
type Process struct {
	tb     testing.TB
	name   string
	cmd    *exec.Cmd
	log    sharedBuffer
	exited chan struct{}
}

// Start starts a [Host.Command] and captures both its output streams. The
// program is stopped when the test ends, and the end of its log is shown if the test fails.
func Start(tb testing.TB, cmd *exec.Cmd) *Process {
	tb.Helper()
	p := &Process{tb: tb, name: cmd.Args[1], cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout = &p.log
	cmd.Stderr = &p.log
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // Process.Wait gives the status
		close(p.exited)
	}()
	tb.Cleanup(func() {
		p.Stop()
		if tb.Failed() {
			const shown = 4000
			log := p.Log()
			tb.Logf("%s: …%s", p.name, log[max(len(log)-shown, 0):])
		}
	})
	return p
}

// Log returns all that the program has printed so far.
func (p *Process) Log() string { return p.log.String() }

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Await is [Await] for something that the program brings about, so it stops the test if the program ends first.
func (p *Process) Await(what string, done func() bool) {
	p.tb.Helper()
	Await(p.tb, what, func() bool {
		exited := p.Exited() // asked first, so that done sees the program's last act
		if done() {
			return true
		}
		if exited {
			p.tb.Fatalf("%s ended with %v while the test waited for %s", p.name, p.cmd.ProcessState, what)
		}
		return false
	})
}

// AwaitLog returns when the program has printed text.
func (p *Process) AwaitLog(text string) {
	p.tb.Helper()
	p.Await("the line "+text, func() bool { return strings.Contains(p.Log(), text) })
}

// Wait returns the exit status of a program that ends by itself.
func (p *Process) Wait() int {
	p.tb.Helper()
	Await(p.tb, "the end of "+p.name, p.Exited)
	return p.cmd.ProcessState.ExitCode()
}

// Stop ends the program, if it still runs. It kills, as Wine may lose a gentler signal while it starts.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill() // it fails only if the program has ended
	<-p.exited
}

// sharedBuffer may be read while it is written.
type sharedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *sharedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *sharedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
