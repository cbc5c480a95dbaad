package lab_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/lab"
	"github.com/hnskit/hnskit/source"
)

// pluginLease does not begin at .0, which some plugins take for granted.
const pluginLease = "10.244.3.128/25"

// subnetFiles are the two kinds of subnet.env, by what a CNI file gives as its subnetFile.
var subnetFiles = map[string]bool{"": false, "/masquerade.env": true}

func TestEffectiveAgainstThePlugins(t *testing.T) {
	const binaries installer.Path = "opt/cni/bin"
	host := newPluginHost(t)
	installPlugins(host, binaries)

	cases := append(writtenCNIFiles(), seededCNIFiles()...)
	var sandboxes []sandbox
	for i, c := range cases {
		file := installer.Path("cni").Join(fmt.Sprint(i, c.extension()))
		host.Write(file, []byte(c.text))
		s := newSandbox(t, host, c.name, file, binaries)
		if c.usesV1() {
			s.Namespace = "none" // as from Docker
			// The plugin will find no container to attach its endpoint to, and must not delete it for that.
			host.HNS.FailNext(hnstest.DeleteEndpoint, hnsmodel.ErrAccessDenied)
		}
		sandboxes = append(sandboxes, s)
	}
	failures := runPlugins(t, host, sandboxes...)

	hns := host.HNS.Snapshot()
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Log(c.text)
			file := c.parse()
			endpoint := sandboxes[i].endpointIn(hns)
			if c.refused {
				require.Nil(t, endpoint)
				require.Error(t, file.Validate(source.Windows, ""), "the plugin says: %s", failures[i])
				return
			}
			require.NotNil(t, endpoint, failures[i])
			if !c.usesV1() {
				require.Empty(t, failures[i])
			}

			effective := file.Effective(pluginSubnetEnv(subnetFiles[file.Plugins[0].SubnetFile()]))
			require.True(t, effective.Subnets[0].Contains(endpoint.Addr()))
			pod := cniconf.Pod{Sandbox: sandboxes[i].Sandbox, Addr: endpoint.Addr(), DNS: sandboxes[i].DNS}
			model := effective.Endpoint(hns.Network(effective.Network), pod)
			assertAlike(t, describePodEndpoint(endpoint), describePodEndpoint(&model), c.gap)
		})
	}
}

// newPluginHost has both an overlay and a bridge, named after their types.
func newPluginHost(t *testing.T) *lab.Host {
	t.Helper()
	host := lab.NewHost(t, new(hnstest.HNS))
	lease := netip.MustParsePrefix(pluginLease)
	for _, kind := range []hnsmodel.NetworkType{hnsmodel.Overlay, hnsmodel.L2Bridge} {
		_, err := host.HNS.CreateNetwork(t.Context(), hnsmodel.Network{
			Name:    string(kind),
			Type:    kind,
			Subnets: []hnsmodel.Subnet{{Prefix: lease, Gateway: cidr.Gateway(lease)}},
		})
		require.NoError(t, err)
	}
	for name, masquerades := range subnetFiles {
		file := installer.SubnetEnv
		if name != "" {
			file = installer.ParsePath(name)
		}
		host.Write(file, pluginSubnetEnv(masquerades).Marshal())
	}
	return host
}

func pluginSubnetEnv(masquerades bool) *flannelcfg.SubnetEnv {
	settings := flannelcfg.Settings{Network: netip.MustParsePrefix(lab.PodRange)}
	env := flannelcfg.NewSubnetEnv(settings, 1450, netip.MustParsePrefix(pluginLease))
	env.IPMasq = masquerades
	return env
}

// cniCase is one CNI file.
type cniCase struct {
	name, text string
	// refused says that no pod gets an endpoint from it.
	refused bool
	gap     modelGap
}

func (c cniCase) extension() string {
	if strings.Contains(c.text, `"plugins"`) {
		return ".conflist"
	}
	return ".conf"
}

func (c cniCase) parse() *cniconf.File {
	file, _ := cniconf.Parse("flannel"+c.extension(), []byte(c.text)) // Validate repeats its problems
	return file
}

func (c cniCase) usesV1() bool { return c.parse().Effective(nil).Schema == hnsmodel.V1 }

func describePodEndpoint(e *hnsmodel.Endpoint) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	add("name %s on %s", e.Name, e.Network)
	add("gateway %v", e.Gateway)
	add("DNS %v", e.DNS)
	add("NAT: %t", e.Policies.NAT)
	add("provider address %v", e.Policies.ProviderAddress)
	add("%d ACLs", e.Policies.ACLs)
	for _, exception := range e.Policies.NATExceptions {
		add("NAT exception %v", exception)
	}
	for _, addr := range e.Policies.LoopbackDSR {
		add("loopback DSR %v", addr)
	}
	for _, r := range e.Policies.Routes {
		if r.Destination.IsValid() { // one that has lost its fields leads nowhere
			add("route %v, encapsulated: %t", r.Destination, r.Encapsulated)
		}
	}
	return lines
}
