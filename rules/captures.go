package rules

import "slices"

// mergeAcrossCaptures reports once a fault that several captures or clusters of one input show.
func (r *run) mergeAcrossCaptures() {
	if len(r.state.Others) == 0 {
		return
	}
	type fault struct {
		rule, cause   ID
		node, message string
	}
	first := make(map[fault]*Finding, len(r.findings))
	twinOf := map[*Finding]*Finding{}
	for _, f := range r.findings {
		key := fault{rule: f.Rule, cause: r.root(f).Rule, node: f.Node, message: f.Message}
		switch twin := first[key]; {
		case twin == nil:
			first[key] = f
		case twin.cluster != f.cluster:
			twinOf[f] = twin
			twin.Capture = ""
		}
	}
	r.findings = slices.DeleteFunc(r.findings, func(f *Finding) bool { return twinOf[f] != nil })
	for symptom, cause := range r.causeOf {
		if twin := twinOf[cause]; twin != nil {
			r.causeOf[symptom] = twin
		}
	}
}
