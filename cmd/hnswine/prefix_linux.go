package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// newPrefix turns an empty directory into a Wine prefix, and returns its absolute path. Wine starts one server for
// each prefix, so runs share no process, socket or registry. The template's 700 MB of system files are linked to.
//
// driveC is the directory to use as C:\, or "" for a new one within the prefix.
func newPrefix(dir, template, driveC string) (string, error) {
	prefix, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for _, name := range []string{"system.reg", "user.reg", "userdef.reg"} {
		if err := copyFile(filepath.Join(template, name), filepath.Join(prefix, name)); err != nil {
			return "", err
		}
	}
	// Wine would otherwise install its files again, through the links and into the template.
	if err := os.WriteFile(filepath.Join(prefix, ".update-timestamp"), []byte("disable\n"), 0o644); err != nil {
		return "", err
	}

	if driveC == "" {
		driveC = filepath.Join(prefix, "drive_c")
	}
	driveC, err = filepath.Abs(driveC)
	if err != nil {
		return "", err
	}
	if err := furnishDrive(driveC, filepath.Join(template, "drive_c")); err != nil {
		return "", fmt.Errorf(`prepare C:\: %w`, err)
	}
	devices := filepath.Join(prefix, "dosdevices")
	if err := os.Mkdir(devices, 0o755); err != nil {
		return "", err
	}
	if err := os.Symlink(driveC, filepath.Join(devices, "c:")); err != nil {
		return "", err
	}
	if err := os.Symlink("/", filepath.Join(devices, "z:")); err != nil {
		return "", err
	}
	return prefix, nil
}

// furnishDrive adds what Windows programs expect on C:\. Other runs may be using the same drive, or furnishing it.
func furnishDrive(drive, template string) error {
	for _, dir := range []string{"windows/temp", "ProgramData", "users/" + windowsUser + "/Temp"} {
		if err := os.MkdirAll(filepath.Join(drive, dir), 0o755); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(filepath.Join(template, "windows"))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == "temp" {
			continue
		}
		path := filepath.Join("windows", entry.Name())
		if err := link(filepath.Join(template, path), filepath.Join(drive, path)); err != nil {
			return err
		}
	}
	return nil
}

// link makes a symbolic link, or redirects one that a run with another template has left, in one step.
func link(target, path string) error {
	err := os.Symlink(target, path)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	current, err := os.Readlink(path)
	if err != nil {
		return fmt.Errorf("%s is in the way of Wine's own", path)
	}
	if current == target {
		return nil
	}
	replacement := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.Symlink(target, replacement); err != nil {
		return err
	}
	return os.Rename(replacement, path)
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o644)
}
