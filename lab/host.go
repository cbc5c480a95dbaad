package lab

import (
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/installer"
)

// Host is a Windows machine: an HNS, a drive C: and the lab's adapters. A test has one at a time.
type Host struct {
	HNS *hnstest.HNS

	tb    testing.TB
	drive string
}

// NewHost returns a machine with an empty drive, whose programs reach hns until the test ends.
func NewHost(tb testing.TB, hns *hnstest.HNS) *Host {
	tb.Helper()
	hns.SetHostAddress(netip.MustParseAddr(HostAddress))
	hnstest.Serve(tb, hns)
	return &Host{HNS: hns, tb: tb, drive: tb.TempDir()}
}

// Path returns where a file of C:\ is for the test.
func (h *Host) Path(file installer.Path) string { return filepath.Join(h.drive, string(file)) }

// Disk returns C:\. Once a program has run it holds Wine's directories too.
func (h *Host) Disk() fs.FS { return os.DirFS(h.drive) }

// Write makes or replaces a file.
func (h *Host) Write(file installer.Path, data []byte) {
	h.tb.Helper()
	h.must(os.MkdirAll(h.Path(file.Dir()), 0o755))
	h.must(os.WriteFile(h.Path(file), data, 0o644))
}

// Copy adds files to C:\. None of them may exist yet.
func (h *Host) Copy(files fs.FS) {
	h.tb.Helper()
	h.must(os.CopyFS(h.drive, files))
}

// Install puts programs into a directory, for other programs to find.
func (h *Host) Install(dir installer.Path, programs ...Program) {
	h.tb.Helper()
	h.must(os.MkdirAll(h.Path(dir), 0o755))
	for _, p := range programs {
		h.must(os.Symlink(p.Build(h.tb), h.Path(dir.Join(p.Name()))))
	}
}

// Command returns a command that runs a program in C:\. Add to its Env, or give it
// a Stdin; then run it, or pass it to [Start].
func (h *Host) Command(p Program, args ...string) *exec.Cmd {
	h.tb.Helper()
	cmd := exec.Command(HNSWine(h.tb), p.Build(h.tb))
	cmd.Args = append(cmd.Args, args...)
	cmd.Dir = h.drive
	cmd.Env = append(cmd.Environ(), "HNSWINE_C="+h.drive, "KUBECONFIG=")
	return cmd
}

// Output runs a command and returns its standard output. It stops the test if the program fails.
func Output(tb testing.TB, cmd *exec.Cmd) string {
	tb.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func (h *Host) must(err error) {
	h.tb.Helper()
	if err != nil {
		h.tb.Fatal(err)
	}
}
