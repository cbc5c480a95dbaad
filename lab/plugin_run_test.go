package lab_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/lab"
)

var clusterDNS = netip.MustParseAddr("10.96.0.10")

// sandbox is a pod as plugin_runtime reads it.
type sandbox struct {
	Sandbox        string
	Namespace      hnsmodel.ID
	File, Binaries string
	DNS            []netip.Addr
}

// newSandbox does what containerd does before it calls the plugins.
func newSandbox(t *testing.T, host *lab.Host, name string, file, binaries installer.Path) sandbox {
	t.Helper()
	namespace, err := host.HNS.CreateNamespace(t.Context())
	require.NoError(t, err)
	return sandbox{
		Sandbox:   fmt.Sprintf("%x", sha256.Sum256([]byte(name))),
		Namespace: namespace.ID,
		File:      file.String(),
		Binaries:  binaries.String(),
		DNS:       []netip.Addr{clusterDNS},
	}
}

func installPlugins(host *lab.Host, dir installer.Path) {
	host.Install(dir, lab.FlannelPlugin, lab.HostLocal, lab.WinOverlay, lab.WinBridge, lab.SDNOverlay, lab.SDNBridge)
}

// runPlugins adds each sandbox to its network, and returns what went wrong for each, or "".
func runPlugins(t *testing.T, host *lab.Host, sandboxes ...sandbox) (failures []string) {
	t.Helper()
	input, err := json.Marshal(sandboxes)
	require.NoError(t, err)
	cmd := host.Command(lab.PluginRuntime)
	cmd.Stdin = bytes.NewReader(input)
	require.NoError(t, json.Unmarshal([]byte(lab.Output(t, cmd)), &failures))
	require.Len(t, failures, len(sandboxes))
	return failures
}

// endpointIn returns the sandbox's endpoint, or nil.
func (s sandbox) endpointIn(hns *hnsmodel.Snapshot) *hnsmodel.Endpoint {
	for _, e := range hns.Endpoints.Items {
		if e.Sandbox() == s.Sandbox {
			return e
		}
	}
	return nil
}
