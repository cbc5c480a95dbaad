package hnskit

import (
	"context"

	"github.com/hnskit/hnskit/rules"
	"github.com/hnskit/hnskit/state"
)

// Check runs the whole catalogue on a state. It never changes the state, so
// several checks may share one. To choose rules, add your own or cancel a long
// check, use [rules.NewChecker].
func Check(st *state.State) *rules.Report {
	report, _ := new(rules.Checker).Check(context.Background(), st) // it fails only when its context ends
	return report
}
