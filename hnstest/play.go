package hnstest

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/kubeproxy"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// Flanneld is what flanneld starts with on a Windows node.
type Flanneld struct {
	NetConf *flannelcfg.NetConf
	// Lease is the Node's podCIDR, and Address the host's.
	Lease   netip.Prefix
	Address netip.Addr
	// Nodes are the cluster's; those that flanneld accepts as peers get a route.
	Nodes []*kube.Node
}

// StartFlanneld does to the fake what flanneld's start does, and returns the pod
// network. As flanneld does, it keeps a network of the same name, type and subnet,
// whatever its VSID, and replaces any other of that name. It fails where flanneld exits.
func (h *HNS) StartFlanneld(ctx context.Context, f Flanneld) (*hnsmodel.Network, error) {
	if f.Address.IsValid() {
		h.SetHostAddress(f.Address)
	}
	s, lease := f.NetConf.Effective(source.Windows), f.Lease.Masked()
	if err := f.NetConf.Validate(source.Windows); err != nil {
		return nil, err
	}
	if !cidr.Contains(s.Network, lease) {
		return nil, fmt.Errorf("flannel's Network %v does not hold the podCIDR %v", s.Network, f.Lease)
	}
	want := hnsmodel.Network{
		Name: s.Name, Type: state.NetworkTypeOf(s.Backend), ManagementIP: f.Address,
		Subnets: []hnsmodel.Subnet{{Prefix: lease, Gateway: cidr.Gateway(lease), VSID: s.VNI}},
	}
	overlay := want.Type == hnsmodel.Overlay
	want.NonPersistent, want.HostRoute = overlay, overlay
	network, err := h.ensureNetwork(ctx, want)
	switch {
	case err != nil:
		return nil, err
	case overlay:
		return h.routePeers(ctx, network.ID, f.Nodes, lease)
	}
	bridge := hnsmodel.Endpoint{Name: s.Name + "_ep", Network: network.ID, Addrs: []netip.Prefix{cidr.Single(cidr.Nth(lease, 2))}, State: hnsmodel.Attached}
	if _, err := h.CreateEndpoint(ctx, bridge); err != nil && !errors.Is(err, hnsmodel.ErrObjectExists) {
		return nil, err
	}
	return network, nil
}

func (h *HNS) findNetwork(ctx context.Context, name string) (*hnsmodel.Network, error) {
	networks, err := h.Networks(ctx)
	return (&hnsmodel.Snapshot{Networks: source.All(networks...)}).Network(name), err
}

func (h *HNS) ensureNetwork(ctx context.Context, want hnsmodel.Network) (*hnsmodel.Network, error) {
	old, err := h.findNetwork(ctx, want.Name)
	if err != nil || old != nil && old.Type == want.Type && old.Subnet().Prefix == want.Subnet().Prefix {
		return old, err
	}
	if old != nil {
		if err := h.DeleteNetwork(ctx, old.ID); err != nil {
			return nil, err
		}
	}
	return h.CreateNetwork(ctx, want)
}

func peersOf(nodes []*kube.Node, own netip.Prefix, network hnsmodel.NetworkType) []state.Peer {
	peers := (&state.State{Cluster: state.Cluster{Objects: kube.Objects{Nodes: source.All(nodes...)}}}).View().Peers
	return slices.DeleteFunc(peers, func(p state.Peer) bool { return p.Subnet == own || !p.AcceptedOnWindows(network) })
}

func (h *HNS) routePeers(ctx context.Context, id hnsmodel.ID, nodes []*kube.Node, own netip.Prefix) (*hnsmodel.Network, error) {
	var routed *hnsmodel.Network
	err := h.ModifyNetwork(ctx, id, func(n *hnsmodel.Network) error {
		at := map[netip.Prefix]int{}
		for i, r := range n.PeerRoutes {
			at[r.Destination] = i
		}
		for _, p := range peersOf(nodes, own, hnsmodel.Overlay) {
			if _, isRouted := at[p.Subnet]; !isRouted {
				at[p.Subnet] = len(n.PeerRoutes)
				n.PeerRoutes = append(n.PeerRoutes, hnsmodel.PeerRoute{})
			}
			n.PeerRoutes[at[p.Subnet]] = hnsmodel.PeerRoute{
				Destination: p.Subnet, ProviderAddress: p.PublicIP.Value, RouterMAC: slices.Clone(p.VtepMAC), VSID: p.VNI,
			}
		}
		routed = n
		return nil
	})
	return routed, err
}

// SyncProxy does to the fake what kube-proxy's start and first sync do: it
// deletes every load balancer and programs those of [kubeproxy.Expect]. It looks
// the network up by the settings' name and ignores in.Network.
//
// If HNS refuses the source VIP the sync ends there, with no load balancer, and
// the error wraps HNS's code. The real kube-proxy then keeps running.
func (h *HNS) SyncProxy(ctx context.Context, in kubeproxy.Input) error {
	if err := h.deleteLoadBalancers(ctx); err != nil {
		return err
	}
	name := in.Settings.NetworkName.Value
	network, err := h.findNetwork(ctx, name)
	switch {
	case err != nil:
		return err
	case network == nil:
		return fmt.Errorf("network %q: %w", name, hnsmodel.ErrNetworkNotFound)
	case network.Type == hnsmodel.Overlay && !in.Settings.SourceVIP.Value.IsValid():
		return fmt.Errorf("source-vip flag not set: %w", kubeproxy.ErrNoSourceVIP)
	}
	in.Network = network
	program := kubeproxy.Expect(in)

	var failures []error
	for e := range program.Endpoints() {
		if h.endpointAt(e.Network, e.Addr()) != "" {
			continue // any endpoint will do, even a pod's
		}
		_, err := h.CreateEndpoint(ctx, e)
		if err != nil && !e.Remote {
			return fmt.Errorf("creating the source VIP's endpoint: %w", err)
		}
		failures = append(failures, err)
	}
	for _, want := range program.LoadBalancers {
		failures = append(failures, h.program(ctx, network.ID, want))
	}
	return errors.Join(failures...)
}

func (h *HNS) deleteLoadBalancers(ctx context.Context) error {
	all, err := h.LoadBalancers(ctx)
	for _, lb := range all {
		err = errors.Join(err, h.DeleteLoadBalancer(ctx, lb.ID))
	}
	return err
}

func (h *HNS) endpointAt(network hnsmodel.ID, addr netip.Addr) hnsmodel.ID {
	defer h.lock()()
	return h.addresses[address{network, addr}]
}

// program passes over a backend with no endpoint, such as a pod on the node's own network.
func (h *HNS) program(ctx context.Context, network hnsmodel.ID, want *kubeproxy.LoadBalancer) error {
	port := hnsmodel.PortMapping{
		Protocol:       want.Frontend.Protocol,
		ExternalPort:   want.Frontend.Port,
		InternalPort:   want.InternalPort,
		Flags:          want.Flags,
		ClientAffinity: want.Service.ClientAffinity,
	}
	lb := hnsmodel.LoadBalancer{
		Ports:     []hnsmodel.PortMapping{port},
		SourceVIP: want.SourceVIP,
		DSR:       want.DSR,
		IPv6:      want.IPv6,
	}
	if want.Frontend.Addr.IsValid() {
		lb.Frontends = []netip.Addr{want.Frontend.Addr}
	}
	for _, b := range want.Backends {
		if id := h.endpointAt(network, b.Addr); id != "" {
			lb.Backends = append(lb.Backends, id)
		}
	}
	if len(lb.Backends) == 0 {
		return nil
	}
	_, err := h.CreateLoadBalancer(ctx, lb)
	return err
}
