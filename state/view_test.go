package state_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

func TestAMachineIsMatchedToItsNode(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*state.State)
		want string
	}{
		"by name in another case": {func(st *state.State) { st.Nodes[0].Name = "WIN-1" }, "win-1"},
		"by address":              {func(st *state.State) { st.Nodes[0].Name, st.Nodes[0].Proxy = "", state.Proxy{} }, "win-1"},
		"not by an address that two Nodes have": {func(st *state.State) {
			st.Nodes[0].Name, st.Nodes[0].Proxy, st.Nodes[0].Host.Name = "", state.Proxy{}, source.Fact[string]{}
			st.Cluster.Nodes.Items[4].InternalIPs = st.Cluster.Nodes.Items[3].InternalIPs
		}, ""},
		"not to one of two Windows Nodes": {func(st *state.State) { st.Nodes[0] = &state.Node{OS: source.Windows} }, ""},
		"to the only Windows Node": {func(st *state.State) {
			st.Nodes[0], st.Cluster.Nodes.Items = &state.Node{OS: source.Windows}, st.Cluster.Nodes.Items[:4]
		}, "win-1"},
	} {
		st := hnstest.NewCluster().State()
		c.edit(st)
		assert.Equal(t, c.want, st.View().Machines[0].Name, name)
	}
}

func TestTheSubnetComesFromTheBestSourceLeft(t *testing.T) {
	st := hnstest.NewCluster().State()
	n := st.Nodes[0]
	st.Cluster.Nodes.Items[3].PodCIDRs[0] = netip.MustParsePrefix("10.244.7.0/24")
	n.SubnetEnv.Content.Subnet = netip.MustParsePrefix("10.244.9.1/24")
	subnet := func() string { return st.View().Machines[0].Subnet.Value.String() }

	assert.Equal(t, "10.244.7.0/24", subnet(), "the Node's")
	st.Cluster.Nodes = source.List[*kube.Node]{}
	assert.Equal(t, "10.244.3.0/24", subnet(), "HNS's")
	n.HNS = hnsmodel.Snapshot{}
	assert.Equal(t, "10.244.9.0/24", subnet(), "subnet.env's")
}

func TestLogTimesCompareAcrossTheNewYear(t *testing.T) {
	before := state.NewLogTime(time.Date(2025, 12, 31, 23, 0, 0, 0, time.UTC))
	after := state.NewLogTime(time.Date(2026, 1, 1, 1, 0, 0, 0, time.UTC))
	assert.Equal(t, 2*time.Hour, after.Sub(before))
	assert.Equal(t, -2*time.Hour, before.Sub(after))
	assert.Zero(t, after.Sub(0))
}
