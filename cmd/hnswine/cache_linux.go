package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// templateFormat is raised whenever buildTemplate would make something different from the same Wine and C source.
const templateFormat = 1

// cachedTemplate returns the Wine prefix from which every run's own is made, and builds it if need be.
func cachedTemplate(ctx context.Context) (string, error) {
	if err := requirePrograms("wine"); err != nil {
		return "", err
	}
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	version, err := wineVersion(ctx)
	if err != nil {
		return "", err
	}
	name, err := templateName(version, dllSources)
	if err != nil {
		return "", err
	}
	template := filepath.Join(cache, name)
	if exists(template) {
		return template, nil
	}
	if err := addTemplate(ctx, template); err != nil {
		return "", err
	}
	return template, nil
}

func cacheDir() (string, error) {
	if dir := os.Getenv("HNSWINE_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("set HNSWINE_CACHE: %w", err)
	}
	return filepath.Join(dir, "hnswine"), nil
}

// templateName changes with everything that goes into a template.
func templateName(wineVersion string, sources fs.FS) (string, error) {
	paths, err := fs.Glob(sources, "dll/*")
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %q\n", templateFormat, wineVersion)
	for _, path := range paths {
		source, err := fs.ReadFile(sources, path)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%q %q\n", path, source)
	}
	return fmt.Sprintf("prefix-%x", hash.Sum(nil)[:8]), nil
}

// addTemplate builds a template under another name and then renames it, so one that exists is whole.
func addTemplate(ctx context.Context, template string) (err error) {
	if err := requirePrograms("wineserver", compiler); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(template), 0o755); err != nil {
		return err
	}
	lock, err := lockFile(ctx, template+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if exists(template) {
		return nil // Another run built it while this one waited.
	}

	partial := template + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, killDescendants(), os.RemoveAll(partial))
	}()
	prefix, err := buildTemplate(ctx, partial)
	if err != nil {
		return fmt.Errorf("set up Wine: %w", err)
	}
	return os.Rename(prefix, template)
}

// lockFile waits to be the only holder of a file's lock. Closing the file, or dying, releases it.
func lockFile(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	// It polls because a blocking flock cannot be cancelled.
	for ctx.Err() == nil {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			file.Close()
			return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
		}
		time.Sleep(50 * time.Millisecond)
	}
	file.Close()
	return nil, ctx.Err()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
