package hnslive

import (
	"errors"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/source"
)

// endpoint has some members of hcn.HostComputeEndpoint, which exists only on Windows.
type endpoint struct {
	ID                 string
	HostComputeNetwork string
	IPConfigurations   []struct{ IPAddress string }
	Flags              int `json:",omitempty"`
}

func TestAnEndpointCrossesBothWays(t *testing.T) {
	want := &hnsmodel.Endpoint{ID: "b", Network: "a", Addrs: []netip.Prefix{netip.MustParsePrefix("10.244.4.2/32")}, Remote: true}
	theirs, err := encode[endpoint](hnsmodel.Snapshot{Endpoints: source.All(want)}, hnsmodel.Endpoints)
	require.NoError(t, err)
	assert.Equal(t, "10.244.4.2", theirs.IPConfigurations[0].IPAddress)
	s, err := decode([]*endpoint{theirs})
	require.NoError(t, err)
	assert.Equal(t, []*hnsmodel.Endpoint{want}, s.Endpoints.Items, "what hcsshim leaves out is empty, not hidden")
}

func TestErrorsGainTheirCode(t *testing.T) {
	denied := errors.New("hcnEnumerateNetworks failed in Win32: Zugriff verweigert (0x5)")
	require.ErrorIs(t, withCode(denied), hnsmodel.ErrAccessDenied)
	require.ErrorIs(t, withCode(denied), denied)
	assert.Same(t, assert.AnError, withCode(assert.AnError))
	assert.NoError(t, withCode(nil))
}
