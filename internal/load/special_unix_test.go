//go:build unix

package load_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinksAndPipesNeitherHangNorAbort(t *testing.T) {
	dir, log := t.TempDir(), filepath.Join(t.TempDir(), "0.log")
	require.NoError(t, os.WriteFile(log, []byte(noLease), 0o600))
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe.log"), 0o600))
	for name, target := range map[string]string{
		"flanneld.log": log, "self": ".", "a": "b", "b": "a", "dangling.log": "gone", "to-pipe.log": "pipe.log", "subnet.env": "pipe.log",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	assert.Equal(t, []string{"cidr/lease-missing"}, causes(tree(t, os.DirFS(dir))))
}
