//go:build e2e

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// bin holds hnswine and the guest, a Windows program to run with it.
var bin string

func TestMain(m *testing.M) {
	var err error
	bin, err = os.MkdirTemp("", "hnswine-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	for system, pkg := range map[string]string{"linux": ".", "windows": "./testdata/guest"} {
		build := exec.Command("go", "build", "-o", bin, pkg)
		build.Env = append(build.Environ(), "GOOS="+system)
		if out, err := build.CombinedOutput(); err != nil {
			log.Panicf("%v\n%s", err, out)
		}
	}
	m.Run()
}

// guest returns a command for the guest. The test fails if its run leaves a process or a temporary file.
func guest(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	temp := t.TempDir()
	marker := "HNSWINE_TEST_RUN=" + temp
	cmd := exec.Command(filepath.Join(bin, "hnswine"), filepath.Join(bin, "guest.exe"))
	cmd.Args = append(cmd.Args, args...)
	cmd.Env = append(cmd.Environ(), "TMPDIR="+temp, marker)
	t.Cleanup(func() {
		// A killed hnswine ends before its supervisor has cleaned up.
		assert.Eventually(t, func() bool { return processesWith(marker) == 0 }, time.Minute, 50*time.Millisecond)
		left, err := os.ReadDir(temp)
		assert.NoError(t, err)
		assert.Empty(t, left)
	})
	return cmd
}

// processesWith counts the processes that have a variable in their environment.
func processesWith(variable string) int {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	count := 0
	for _, path := range paths {
		environment, _ := os.ReadFile(path) // It may have ended, or be another user's.
		if bytes.Contains(environment, []byte(variable+"\x00")) {
			count++
		}
	}
	return count
}

func startUntilReady(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "ready\n", line)
}

func TestArgumentsStreamsAndStatusPassThrough(t *testing.T) {
	args := []string{"two words", `a "quote"`, `C:\k\`, "", "näme", "%PATH%", "*"}
	const input = "one\ntwo\r\n\x00\xff"
	var stderr strings.Builder
	cmd := guest(t, append([]string{"echo"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.EqualError(t, err, "exit status 7")
	assert.Equal(t, input, string(stdout))
	assert.Equal(t, fmt.Sprintf("%q", args), stderr.String())
}

func TestAChildEndsWithTheProgram(t *testing.T) {
	require.NoError(t, guest(t, "abandon").Run())
}

func TestDriveCCanBeKept(t *testing.T) {
	drive := t.TempDir()
	cmd := guest(t, "write")
	cmd.Env = append(cmd.Env, "HNSWINE_C="+drive)
	require.NoError(t, cmd.Run())
	assert.FileExists(t, filepath.Join(drive, "note.txt"))
}

func TestSignalsEndTheRun(t *testing.T) {
	for name, test := range map[string]struct {
		guest  string
		signal syscall.Signal
		want   string
	}{
		"interrupt":         {"wait", syscall.SIGINT, "exit status 130"},
		"interrupt ignored": {"deaf", syscall.SIGINT, "exit status 137"},
		"terminate":         {"wait", syscall.SIGTERM, "exit status 143"},
		"quit":              {"wait", syscall.SIGQUIT, "exit status 137"},
		"kill":              {"wait", syscall.SIGKILL, "signal: killed"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := guest(t, test.guest)
			startUntilReady(t, cmd)
			require.NotZero(t, processesWith(cmd.Env[len(cmd.Env)-1]), "leftovers would not be seen")
			require.NoError(t, cmd.Process.Signal(test.signal))
			require.EqualError(t, cmd.Wait(), test.want)
		})
	}
}

func TestAnInterruptWhileWineStartsIsNoSuccess(t *testing.T) {
	for _, delay := range []time.Duration{100, 200, 400} {
		cmd := guest(t, "sleep")
		require.NoError(t, cmd.Start())
		time.Sleep(delay * time.Millisecond)
		require.NoError(t, cmd.Process.Signal(syscall.SIGINT))
		require.Error(t, cmd.Wait())
	}
}

func TestFirstRunsInParallelShareOneTemplate(t *testing.T) {
	cache := t.TempDir()
	var runs []*exec.Cmd
	for range 3 {
		cmd := guest(t, "write")
		cmd.Env = append(cmd.Env, "HNSWINE_CACHE="+cache)
		cmd.Stderr = t.Output()
		require.NoError(t, cmd.Start())
		runs = append(runs, cmd)
	}
	var failures error
	for _, cmd := range runs {
		failures = errors.Join(failures, cmd.Wait())
	}
	require.NoError(t, failures)
	templates, err := filepath.Glob(filepath.Join(cache, "*", "drive_c"))
	require.NoError(t, err)
	assert.Len(t, templates, 1)
}
