package rules

import (
	"cmp"
	"slices"

	"github.com/hnskit/hnskit/state"
)

func fallbackRules() []Rule {
	return []Rule{{
		ID: HostScriptFailed, Severity: Error,
		Summary:  "A start script died on a missing path or an empty variable that no other rule explains.",
		Impact:   "The program that the script sets up does not start.",
		Doc:      "PowerShell's error identifiers are matched, so the language of the message does not matter.",
		CausedBy: []ID{HostInterfaceNotFound, HostNoDefaultRoute},
		Node:     checkScripts,
	}}
}

func checkScripts(p *Pass, n *state.NodeView) {
	logged := p.signals(n.Signals)
	// The first failure is the cause; PowerShell runs on and fails again.
	slices.SortStableFunc(logged, func(a, b state.Signal) int { return a.Pos.Compare(b.Pos) })
	if !p.Applies(len(logged) > 0) {
		return
	}
	s := logged[0]
	f := p.Report("the start script%s failed on %s", named(s.Detail), cmp.Or(s.Name, "an empty value or a missing path")).
		Repair(do("Set that variable or create that path: look at the manifest's env and at what earlier steps were to install. Then run the script again."))
	for _, s := range logged[:min(len(logged), 3)] {
		f.citeSignal(s, "PowerShell's error")
	}
}
