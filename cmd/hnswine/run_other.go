//go:build !linux

package main

import (
	"fmt"
	"runtime"
)

func run([]string) (int, error) {
	return 0, fmt.Errorf("%s is not supported: hnswine runs only on Linux", runtime.GOOS)
}
