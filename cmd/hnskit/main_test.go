package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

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
