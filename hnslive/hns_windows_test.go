package hnslive

import (
	"os"
	"testing"

	"github.com/Microsoft/hcsshim/hcn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/hnstest"
)

func openIfAsked(t *testing.T, variable string) hnsmodel.ReadWriter {
	t.Helper()
	if os.Getenv(variable) != "1" {
		t.Skipf("set %s=1 and run as an administrator", variable)
	}
	hns, err := Open()
	require.NoError(t, err)
	return hns
}

func TestLiveRead(t *testing.T) {
	s, err := hnsmodel.Capture(t.Context(), openIfAsked(t, "HNSKIT_LIVE_READ"))
	require.NoError(t, err)
	assert.Positive(t, s.Version.Value.Major)
	theirs, err := hcn.ListNetworks()
	require.NoError(t, err)
	require.Len(t, s.Networks.Items, len(theirs))
	for _, n := range theirs {
		require.NotNil(t, s.Network(n.Name), n.Name)
	}
}

// TestLiveBehaviour creates and deletes a network on this machine.
func TestLiveBehaviour(t *testing.T) {
	require.NoError(t, hnstest.TestHNS(t.Context(), openIfAsked(t, "HNSKIT_LIVE_WRITE")))
}

func TestFromHCN(t *testing.T) {
	s, err := FromHCN(hcn.HostComputeNetwork{
		Id: "A1", Name: "flannel.4096", Type: hcn.Overlay, Flags: hcn.EnableNonPersistent,
		Ipams: []hcn.Ipam{{Subnets: []hcn.Subnet{{IpAddressPrefix: "10.244.4.0/24"}}}},
	})
	require.NoError(t, err)
	n := s.Network("flannel.4096")
	require.NotNil(t, n)
	assert.Equal(t, "10.244.4.0/24", n.Subnet().Prefix.String())
	assert.True(t, n.NonPersistent)

	s, err = FromHCN[hcn.HostComputeEndpoint]()
	require.NoError(t, err)
	assert.True(t, s.Endpoints.Complete, "no objects is an empty list, not an unknown one")
	assert.False(t, s.Networks.Known())
}
