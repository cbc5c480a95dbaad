package cniconf

import (
	"net/netip"
	"slices"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/hnsmodel"
)

// Pod is what a plugin is told of one pod.
type Pod struct {
	// Sandbox is the runtime's ID for it.
	Sandbox string
	// Addr is the IPv4 address that host-local gave it.
	Addr netip.Addr
	// DNS are the servers that kubelet wants it to use.
	DNS []netip.Addr
}

// Endpoint returns the endpoint that the plugin asks HNS to make for a pod. Its
// policies are e.Policies and those that depend on the network or the pod's address.
func (e Effective) Endpoint(network *hnsmodel.Network, pod Pod) hnsmodel.Endpoint {
	var added hnsmodel.Policies
	if e.Type == WinOverlay {
		added.ProviderAddress = network.ManagementIP
	}
	if e.Plugin.LoopbackDSR {
		added.LoopbackDSR = []netip.Addr{pod.Addr}
	}
	dns := e.Plugin.DNS
	if e.RuntimeDNS && len(pod.DNS) > 0 {
		dns = pod.DNS
	}
	return hnsmodel.Endpoint{
		Name:     pod.Sandbox + "_" + e.Network,
		Network:  network.ID,
		Addrs:    []netip.Prefix{cidr.Single(pod.Addr)},
		Gateway:  e.gateway(network.Subnet()),
		DNS:      slices.Clone(dns),
		Policies: e.Policies.Merge(added),
	}
}

func (e Effective) gateway(subnet hnsmodel.Subnet) netip.Addr {
	const bridgeEndpoint = 2
	switch {
	case !subnet.Prefix.IsValid():
		return netip.Addr{}
	case e.Type == WinBridge:
		return cidr.Nth(subnet.Prefix, bridgeEndpoint)
	case e.Type.isSDN() && e.Plugin.ForceBridgeGateway:
		octets := subnet.Prefix.Addr().As4()
		octets[3] = bridgeEndpoint // even if the subnet does not begin at .0
		return netip.AddrFrom4(octets)
	}
	return subnet.Gateway
}
