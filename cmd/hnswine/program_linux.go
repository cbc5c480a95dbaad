package main

import (
	"debug/pe"
	"fmt"
	"os"
	"strings"
)

// checkProgram refuses a Linux path that is not a Windows program. Wine would start a Linux one without waiting for
// it, so tests that were built for the wrong system would all pass. Other names, such as cmd, are Wine's to find.
func checkProgram(name string) error {
	isLinuxPath := strings.HasPrefix(name, "/") || strings.HasPrefix(name, ".")
	if !isLinuxPath && !exists(name) {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := pe.NewFile(file); err != nil {
		return fmt.Errorf("%s is not a Windows program; build it with GOOS=windows", name)
	}
	return nil
}
