package lab

import (
	"testing"
	"time"
)

// patience is generous, since only a test that fails anyway waits that long.
const patience = 3 * time.Minute

// Await returns when done reports true, and stops the test if it never does.
// what completes the sentence "gave up waiting for".
func Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	deadline := time.Now().Add(patience)
	for !done() {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
