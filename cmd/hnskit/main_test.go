package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/hnstest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"hnskit": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		// cluster DIR [FAULT...] writes a bundle.
		"cluster": func(ts *testscript.TestScript, _ bool, args []string) {
			c := hnstest.NewCluster()
			for _, fault := range args[1:] {
				ts.Check(c.Break(hnstest.Fault(fault)))
			}
			ts.Check(os.CopyFS(ts.MkAbs(filepath.FromSlash(args[0])), c.FS()))
		},
		// status N ARG... runs hnskit and wants that exit status.
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			got := 0
			if err := ts.Exec("hnskit", args[1:]...); err != nil {
				exit, ok := errors.AsType[*exec.ExitError](err)
				if !ok {
					ts.Check(err)
				}
				got = exit.ExitCode()
			}
			if strconv.Itoa(got) != args[0] {
				ts.Fatalf("exit status %d, want %s", got, args[0])
			}
		},
	}})
}

func TestOneInterruptEndsAWaitForInput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Go cannot send an interrupt on Windows")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "hnskit", "check", "-")
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	// This is more than a pipe holds, so the write returns only once the command is reading.
	_, err = stdin.Write([]byte(strings.Repeat("some text\n", 30_000)))
	require.NoError(t, err)
	time.Sleep(200 * time.Millisecond) // lets it drain the pipe; the test holds either way
	require.NoError(t, cmd.Process.Signal(os.Interrupt))

	require.EqualError(t, cmd.Wait(), "exit status 2")
	assert.Equal(t, "hnskit: interrupted\n", stderr.String())
	assert.Empty(t, stdout.String())
}
