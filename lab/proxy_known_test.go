package lab_test

import "maps"

// knownDifference is a way in which kube-proxy's work is not what [kubeproxy.Expect] gives, and why that is right.
type knownDifference struct {
	name, reason string
	// appearsOn says where the written Services must show it, so that this list cannot outlive its causes.
	appearsOn func(proxySetup) bool
	explains  func(d difference, r *proxyRound) bool
}

// knownDifferences all come from what kube-proxy had made before a change, which Expect is not told.
// After a start there is none.
func knownDifferences() []knownDifference {
	everywhere := func(proxySetup) bool { return true }
	return []knownDifference{{
		name: "endpoint left behind",
		reason: "kube-proxy deletes a remote endpoint when the last slice that uses it drops the address. " +
			"If the backend was unready by then, or only turns unready, the endpoint may stay.",
		appearsOn: everywhere,
		explains:  isLeftBehind,
	}, {
		name: "suspended load balancer",
		reason: "While no backend behind an ingress IP stays ready, kube-proxy makes no load balancer for " +
			"the node port or an external IP, but it may keep one that it has.",
		appearsOn: everywhere,
		explains:  isSuspended,
	}, {
		name: "old source VIP",
		reason: "kube-proxy keeps a load balancer whose backends have not changed, although a backend " +
			"that only the Service's other front ends use may have changed the source VIP.",
		appearsOn: func(s proxySetup) bool { return !s.bridge },
		explains:  hasOldSourceVIP,
	}}
}

func isLeftBehind(d difference, r *proxyRound) bool {
	return d.aspect == endpointExists && d.model == "" && r.before[d.place] != nil
}

func isSuspended(d difference, r *proxyRound) bool {
	if d.aspect != balancerExists || d.model != "" || r.before[d.place] == nil {
		return false
	}
	lb := r.expected(d.place)
	return lb != nil && lb.Suspended
}

func hasOldSourceVIP(d difference, r *proxyRound) bool {
	return d.aspect == sourceVIP && maps.Equal(r.actual[d.place], r.before[d.place])
}
