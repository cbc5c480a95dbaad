package lab_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// modelGap is a way in which flanneld or a plugin does not do what the model says, and why that is left so.
// The case that names a gap must show exactly its lines, and every other case none.
type modelGap struct {
	reason              string
	onlyReal, onlyModel []string
}

var (
	gapDepartedPeer = modelGap{
		reason: "StartFlanneld plays a start, which keeps the route to a Node that has gone. " +
			"Only a flanneld that sees the deletion removes it.",
		onlyModel: []string{"flannel.4096: route 10.244.11.0/24 via 192.168.0.111, 6a:00:00:00:00:0b, VNI 4096"},
	}
	gapPeerWithoutMAC = modelGap{
		reason: "A peer whose backend-data loses its VtepMAC key loses its route, and one with an empty value keeps it. " +
			"flanneld writes only the second, and a Lease does not tell them apart.",
		onlyModel: []string{"flannel.4096: route 10.244.12.0/24 via 192.168.0.112, 6a:00:00:00:00:0c, VNI 4096"},
	}
	gapOldBridgeList = modelGap{
		reason: "win-bridge read HcnPolicyArgs up to v0.9.1. A file does not show the release, " +
			"so the model takes it for one that reads them.",
		onlyModel: []string{"route 10.96.0.0/12, encapsulated: true"},
	}
	gapOtherDialect = modelGap{
		reason: "The plugin passes on a policy with the other schema's names. The model takes it that HNS makes " +
			"no use of that, while the fake reads both schemas alike. Only a real HNS can settle it.",
		onlyReal: []string{"route 10.96.0.0/12, encapsulated: true"},
	}
)

// assertAlike compares two sets of lines, which may differ only by the gap.
func assertAlike(t *testing.T, actual, model []string, gap modelGap) {
	t.Helper()
	without := func(all, others []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(others, line) })
	}
	assert.ElementsMatch(t, gap.onlyReal, without(actual, model), "only the real program has these. %s", gap.reason)
	assert.ElementsMatch(t, gap.onlyModel, without(model, actual), "only the model has these. %s", gap.reason)
}
