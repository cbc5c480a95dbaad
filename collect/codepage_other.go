//go:build !windows

package collect

// consoleText returns a program's output, which on these systems needs no decoding.
func consoleText(output []byte) []byte { return output }
