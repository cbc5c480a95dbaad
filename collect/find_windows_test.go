package collect

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"
)

// placePrograms makes a working directory and a PATH with one empty file each. An empty name makes none.
func placePrograms(t *testing.T, here, onPath string) (workDir, pathDir string) {
	t.Helper()
	workDir, pathDir = t.TempDir(), t.TempDir()
	for dir, name := range map[string]string{workDir: here, pathDir: onPath} {
		if name != "" {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		}
	}
	t.Chdir(workDir)
	t.Setenv("PATH", pathDir)
	t.Setenv("NoDefaultCurrentDirectoryInExePath", "") // restores it afterwards
	require.NoError(t, os.Unsetenv("NoDefaultCurrentDirectoryInExePath"))
	return workDir, pathDir
}

func TestFindKubectl(t *testing.T) {
	t.Run("in the working directory", func(t *testing.T) {
		workDir, _ := placePrograms(t, "kubectl.exe", "")
		file, err := findKubectl()
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(workDir, "kubectl.exe"), file)
	})
	t.Run("on the PATH first", func(t *testing.T) {
		_, pathDir := placePrograms(t, "kubectl.exe", "kubectl.exe")
		file, err := findKubectl()
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(pathDir, "kubectl.exe"), file)
	})
	t.Run("not a script in the working directory", func(t *testing.T) {
		placePrograms(t, "kubectl.bat", "")
		_, err := findKubectl()
		require.ErrorIs(t, err, exec.ErrDot)
	})
	t.Run("not if Windows is told not to look there", func(t *testing.T) {
		placePrograms(t, "kubectl.exe", "")
		t.Setenv("NoDefaultCurrentDirectoryInExePath", "1")
		_, err := findKubectl()
		require.ErrorIs(t, err, exec.ErrNotFound)
	})
}

func TestExecRunsNothingFromTheWorkingDirectory(t *testing.T) {
	placePrograms(t, "netsh.exe", "")
	require.ErrorIs(t, Exec(t.Context(), io.Discard, "netsh"), exec.ErrDot)
}

func TestTrustedOwners(t *testing.T) {
	for name, tt := range map[string]struct {
		sid     string
		trusted bool
	}{
		"administrators": {"S-1-5-32-544", true},
		"the system":     {"S-1-5-18", true},
		"all users":      {"S-1-5-32-545", false},
		"another user":   {"S-1-5-21-1-2-3-1042", false},
	} {
		owner, err := windows.StringToSid(tt.sid)
		require.NoError(t, err)
		assert.Equal(t, tt.trusted, checkTrusted(owner) == nil, name)
	}
}
