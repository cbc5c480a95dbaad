package rules

import (
	"maps"
	"slices"
	"sync"

	"github.com/hnskit/hnskit/state"
)

// ledger is what the rules have made of one cluster so far, from which the
// fall-backs learn what is left to say. It includes the findings that the user
// ignores, so that those do not come back under another name. The checker writes
// it between one rule and the next, and passes only read it.
type ledger struct {
	ran map[ID]bool
	// faults are the errors and warnings at each place.
	faults map[place][]*Finding
	// decided holds the rules that reached a verdict at each place.
	decided map[reach]bool
	history func() *history
}

func newLedger(v *state.View) *ledger {
	return &ledger{
		ran:     map[ID]bool{},
		faults:  map[place][]*Finding{},
		decided: map[reach]bool{},
		history: sync.OnceValue(func() *history { return newHistory(v) }),
	}
}

func (l *ledger) record(p *Pass) {
	l.ran[p.rule.ID] = true
	for _, f := range p.findings {
		if f.Severity > Info {
			l.faults[f.place()] = append(l.faults[f.place()], f)
		}
	}
	decided := len(p.findings) > 0 || len(p.needs) == 0 && !p.declined
	// Only a place with signals is ever asked about.
	if decided && p.node != nil && len(p.node.Signals) > 0 {
		l.decided[reach{rule: p.rule.ID, place: placeOf(p.node.Name, p.node)}] = true
	}
}

func (l *ledger) hasError() bool {
	for _, found := range l.faults {
		if slices.ContainsFunc(found, func(f *Finding) bool { return f.Severity == Error }) {
			return true
		}
	}
	return false
}

// tells reports whether the rule that owns a signal has reported it, or was left out of the check.
// The machine is nil for a signal of the control plane's.
func (l *ledger) tells(s state.Signal, n *state.NodeView) bool {
	owner := ruleOf(s)
	if owner == fallbackFor(s) {
		return false
	}
	reportedAt := func(at place) bool {
		return slices.ContainsFunc(l.faults[at], func(f *Finding) bool { return f.Rule == owner })
	}
	if !l.ran[owner] || reportedAt(place{}) {
		return true
	}
	if n != nil && reportedAt(placeOf(n.Name, n)) {
		return true
	}
	// The finding may be on the Node that the line is about, or on any if the control plane names none.
	if n == nil && s.Name == "" {
		return slices.ContainsFunc(slices.Collect(maps.Keys(l.faults)), reportedAt)
	}
	return s.Name != "" && reportedAt(place{name: s.Name})
}

// foundSound reports whether the rule that owns a signal could look at the machine's state, and saw nothing wrong.
func (l *ledger) foundSound(s state.Signal, n *state.NodeView) bool {
	return l.decided[reach{rule: ruleOf(s), place: placeOf(n.Name, n)}]
}
