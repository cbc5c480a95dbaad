package collect

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// findOnPath is [exec.LookPath], except that a namesake in the working directory, where
// Windows looks first, does not hide the program on the PATH. If there is only the
// namesake, it is returned with [exec.ErrDot].
func findOnPath(program string) (string, error) {
	file, err := exec.LookPath(program)
	if !errors.Is(err, exec.ErrDot) {
		return file, err
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if onPath, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return onPath, nil
		}
	}
	return file, err
}

// findKubectl returns the kubectl on the PATH, or else the kubectl.exe in the
// working directory, since nodes often have theirs only in C:\k.
func findKubectl() (string, error) {
	file, err := findOnPath("kubectl")
	isHere := errors.Is(err, exec.ErrDot) && strings.EqualFold(filepath.Clean(file), "kubectl.exe")
	if !isHere {
		return file, err
	}
	file, err = filepath.Abs(file)
	if err != nil {
		return "", err
	}
	// Any user may add a file to a directory such as C:\k, and it would run with an administrator's rights.
	if err := checkOwner(file); err != nil {
		return "", fmt.Errorf("%s is not run: %w; put a kubectl that you trust on the PATH", file, err)
	}
	return file, nil
}
