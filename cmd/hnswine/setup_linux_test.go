package main

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyWindowsProgramsAreRun(t *testing.T) {
	linuxProgram, err := os.Executable()
	require.NoError(t, err)
	require.ErrorContains(t, checkProgram(linuxProgram), "GOOS=windows")
	require.ErrorIs(t, checkProgram("./missing.exe"), fs.ErrNotExist)
	require.NoError(t, checkProgram("cmd"))
	require.NoError(t, checkProgram(`C:\k\kube-proxy.exe`))
}

func TestWithoutWineTheErrorSaysHowToInstallIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := cachedTemplate(t.Context())
	require.ErrorContains(t, err, "wine is not on the PATH")
	require.ErrorContains(t, err, installCommand)
}

func TestTheTemplateChangesWithWineAndTheSource(t *testing.T) {
	name := func(version, source string) string {
		name, err := templateName(version, fstest.MapFS{"dll/wire.c": {Data: []byte(source)}})
		require.NoError(t, err)
		return name
	}
	original := name("wine-8.0", "old")
	assert.Equal(t, original, name("wine-8.0", "old"))
	assert.NotEqual(t, original, name("wine-9.0", "old"))
	assert.NotEqual(t, original, name("wine-8.0", "new"))
}

func TestALockHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := lockFile(t.Context(), path)
	require.NoError(t, err)

	briefly, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = lockFile(briefly, path)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	require.NoError(t, first.Close())
	second, err := lockFile(t.Context(), path)
	require.NoError(t, err)
	require.NoError(t, second.Close())
}

func TestLinkReplacesOnlyALink(t *testing.T) {
	path := filepath.Join(t.TempDir(), "system32")
	require.NoError(t, link("/old", path))
	require.NoError(t, link("/new", path))
	target, err := os.Readlink(path)
	require.NoError(t, err)
	assert.Equal(t, "/new", target)

	usersOwn := t.TempDir()
	require.ErrorContains(t, link("/new", usersOwn), "is in the way")
	assert.DirExists(t, usersOwn)
}
