// Hnswine runs a Windows program on Linux, under Wine, with its HNS calls sent to a fake.
//
// Usage:
//
//	GOOS=windows go test -exec hnswine ./...
//	hnswine program.exe [argument...]
//
// A test calls [github.com/hnskit/hnskit/hnstest.Serve] to answer the calls that it and its child processes
// make through hcsshim. Without a server they fail as they do when the Host Network Service is stopped.
//
// Every run is a Windows machine of its own, with its own C: drive, registry and processes, in the caller's network
// namespace. The machine ends with the program. Linux's files are on drive Z:, so this is not a sandbox.
//
// Two environment variables are read:
//
//	HNSWINE_CACHE  where Wine's system files are kept; the default is hnswine in the user's cache directory
//	HNSWINE_C      a directory to use as C:\, in place of an empty one that is removed after the run
//
// The exit status is the program's, or 128 plus the number of the signal that ended it, or 125 if hnswine itself
// failed. A program has five seconds to end after a signal, and an interrupted run never has status 0.
//
// It needs Linux on amd64, Wine and the MinGW-w64 C compiler.
package main

import (
	"fmt"
	"os"
	"strings"
)

// statusFailed is what env and timeout return for a failure of their own. Programs seldom use it.
const statusFailed = 125

const usage = `Usage:
  GOOS=windows go test -exec hnswine ./...
  hnswine program.exe [argument...]

Runs a Windows program under Wine, with its HNS calls sent to hnstest.Serve.

Environment:
  HNSWINE_CACHE  where Wine's system files are kept (default: hnswine in the user's cache directory)
  HNSWINE_C      a directory to use as C:\ (default: an empty one, removed after the run)
`

func main() {
	args := os.Args[1:]
	if len(args) == 1 && (args[0] == "-h" || args[0] == "--help") {
		fmt.Print(usage)
		return
	}
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		fmt.Fprint(os.Stderr, usage)
		os.Exit(statusFailed)
	}
	status, err := run(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "hnswine:", err)
		os.Exit(statusFailed)
	}
	os.Exit(status)
}
