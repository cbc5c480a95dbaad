package kubeproxy

import (
	"cmp"
	"iter"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
)

// Input is what one sync of kube-proxy works from.
type Input struct {
	Services       []*kube.Service
	EndpointSlices []*kube.EndpointSlice
	// Node is the Node's name; it decides which backends are local.
	Node   string
	NodeIP netip.Addr
	// Network is the pod network. An overlay's peer routes give each remote backend its host.
	Network  *hnsmodel.Network
	Settings Settings
	// Kubernetes and HNS are taken as recent if they are zero.
	Kubernetes kube.Version
	HNS        hnsmodel.Version
}

// Kind is the way in which clients reach a load balancer.
type Kind string

// The front ends of a service port, in the order in which kube-proxy makes them.
const (
	ClusterIP  Kind = "ClusterIP"
	NodePort   Kind = "NodePort"
	ExternalIP Kind = "external IP"
	Ingress    Kind = "ingress IP"
)

// Backend is one address behind a Service.
type Backend struct {
	*kube.Endpoint
	Slice *kube.EndpointSlice
	Local bool
}

// Pos returns where the backend stands.
func (b Backend) Pos() source.Pos { return source.Pos{File: b.Slice.Pos.File, Line: b.Line} }

// LoadBalancer is one front end of a service port.
type LoadBalancer struct {
	Service  *kube.Service
	Kind     Kind
	Frontend hnsmodel.Frontend
	// Absent says why kube-proxy rightly makes no load balancer. It is empty if one is due.
	Absent string
	// Backends are those in use, and Candidates all that the slices list for the port, both in order of address.
	Backends, Candidates []Backend
	// Uncertain says that the input does not show all that decides the backends.
	Uncertain    bool
	InternalPort uint16
	SourceVIP    netip.Addr
	DSR          bool
	Flags        hnsmodel.PortFlags
	// Changed is the newest time that the Service or its slices record.
	Changed time.Time
}

// Allows reports whether addr may be among the backends: it is in use, or is
// terminating and so about to be removed.
func (lb *LoadBalancer) Allows(addr netip.Addr) bool {
	at := func(b Backend, addr netip.Addr) int { return b.Addr.Compare(addr) }
	_, used := slices.BinarySearchFunc(lb.Backends, addr, at)
	i, listed := slices.BinarySearchFunc(lb.Candidates, addr, at)
	return used || listed && lb.Candidates[i].Terminating
}

// WrongPort returns the port that have forwards this front end to, if neither
// the Service nor its slices name that port.
func (lb *LoadBalancer) WrongPort(have *hnsmodel.LoadBalancer) (port uint16, wrong bool) {
	for _, m := range have.Ports {
		if m.Protocol == lb.Frontend.Protocol && m.ExternalPort == lb.Frontend.Port {
			port = m.InternalPort
		}
	}
	// Releases differ on whether the Service's number or a slice's wins.
	isTarget := func(p kube.ServicePort) bool { return p.TargetPort == port }
	inSlice := func(b Backend) bool {
		return slices.ContainsFunc(b.Slice.Ports, func(p kube.ServicePort) bool { return p.Port == port })
	}
	known := port != 0 && lb.InternalPort != 0 && !lb.Uncertain && len(lb.Backends) > 0
	return port, known && port != lb.InternalPort && !slices.ContainsFunc(lb.Service.Ports, isTarget) && !slices.ContainsFunc(lb.Candidates, inSlice)
}

// Program is all that kube-proxy should have made in HNS.
type Program struct {
	// LoadBalancers has an entry for each front end of each service port that
	// kube-proxy serves, including those that are rightly absent.
	LoadBalancers []*LoadBalancer

	at      map[hnsmodel.Frontend]*LoadBalancer
	in      Input
	overlay bool
	peers   cidr.Table[netip.Addr] // the host of each remote subnet, and of each host
}

// Expect computes a sync's result, as kube-proxy v1.34 does. It leaves out the
// opt-in load balancers for health checks.
func Expect(in Input) *Program {
	in.Network = cmp.Or(in.Network, new(hnsmodel.Network))
	p := &Program{in: in, overlay: in.Network.Type == hnsmodel.Overlay}
	for _, r := range in.Network.PeerRoutes {
		p.peers.Set(r.Destination, r.ProviderAddress)
		p.peers.Set(cidr.Single(r.ProviderAddress), r.ProviderAddress)
	}
	type name struct{ namespace, service string }
	slicesOf := make(map[name][]*kube.EndpointSlice, len(in.EndpointSlices))
	for _, s := range in.EndpointSlices {
		if key := (name{s.Namespace, s.Service}); !s.Headless {
			slicesOf[key] = append(slicesOf[key], s)
		}
	}
	for _, s := range in.Services {
		for _, clusterIP := range s.ClusterIPs {
			if s.OtherProxy || s.Type == kube.ExternalName || !p.serves(clusterIP) {
				continue
			}
			for _, port := range s.Ports {
				p.addPort(s, clusterIP, port, slicesOf[name{s.Namespace, s.Name}])
			}
		}
	}
	p.at = make(map[hnsmodel.Frontend]*LoadBalancer, len(p.LoadBalancers))
	for _, lb := range p.LoadBalancers {
		// The two families of a node port share a front end, and so may Services with one external IP.
		other := p.at[lb.Frontend]
		if other != nil && other.Absent == "" && lb.Absent == "" {
			other.Uncertain, lb.Uncertain = true, true
		}
		if other == nil || other.Absent != "" {
			p.at[lb.Frontend] = lb
		}
	}
	return p
}

// At returns the entry for a front end, or nil if no Service has it. Of several,
// it returns the first that is due.
func (p *Program) At(f hnsmodel.Frontend) *LoadBalancer { return p.at[f] }

// serves reports whether the network carries addr's IP family.
func (p *Program) serves(addr netip.Addr) bool {
	return addr.Is4() || !p.overlay && slices.ContainsFunc(p.in.Network.Subnets, func(s hnsmodel.Subnet) bool { return s.Prefix.Addr().Is6() })
}

func (p *Program) addPort(s *kube.Service, clusterIP netip.Addr, port kube.ServicePort, from []*kube.EndpointSlice) {
	base := p.gather(s, clusterIP, port, from)
	usable := filter(base.Candidates, func(b Backend) bool { return b.Ready })
	draining := len(usable) == 0 && len(s.IngressIPs) > 0 && !slices.ContainsFunc(base.Candidates, func(b Backend) bool { return !b.Terminating })
	if draining {
		usable = filter(base.Candidates, func(b Backend) bool { return b.Serving })
	}
	base.SourceVIP = p.sourceVIP(usable)
	canDSR := p.in.HNS == (hnsmodel.Version{}) || p.in.HNS.Supports(hnsmodel.FeatureDSR)
	local, preserve := s.ExternalLocal && canDSR, s.PreserveDestination && canDSR

	add := func(kind Kind, addr netip.Addr, number uint16, onlyLocal, dsr bool, flags hnsmodel.PortFlags) {
		if addr.IsValid() && addr.Is4() != clusterIP.Is4() {
			return
		}
		lb := base
		lb.Kind, lb.DSR, lb.Flags, lb.Backends = kind, dsr, flags, usable
		lb.Frontend = hnsmodel.Frontend{Addr: addr, Protocol: port.Protocol, Port: number}
		if onlyLocal {
			lb.Backends = filter(usable, func(b Backend) bool { return b.Local })
			lb.Uncertain = lb.Uncertain || p.in.Node == ""
		}
		switch {
		case len(usable) == 0:
			lb.Absent = "the Service has no ready backend"
		case draining && (kind == NodePort || kind == ExternalIP):
			lb.Absent, lb.Backends = "every backend of the Service is terminating", nil
		case len(lb.Backends) == 0:
			lb.Absent = "the Service's traffic policy is Local, and this node has no backend"
		}
		p.LoadBalancers = append(p.LoadBalancers, &lb)
	}
	// Releases before v1.27 differ in whether they honour internalTrafficPolicy.
	base.Uncertain = base.Uncertain || s.InternalLocal && p.in.Kubernetes.Before(27)
	add(ClusterIP, clusterIP, port.Port, s.InternalLocal, p.in.Settings.DSR.Value, 0)
	if port.NodePort != 0 {
		add(NodePort, netip.Addr{}, port.NodePort, local || preserve, local, hnsmodel.PortLocalRoutedVIP|hnsmodel.PortVIPExternalIP)
	}
	for _, addr := range s.ExternalIPs {
		add(ExternalIP, addr, port.Port, local, local, hnsmodel.PortVIPExternalIP)
	}
	flags := hnsmodel.PortVIPExternalIP
	if preserve {
		flags |= hnsmodel.PortUseMux | hnsmodel.PortPreserveDIP
	}
	for _, addr := range s.IngressIPs {
		add(Ingress, addr, port.Port, local || preserve, local || preserve, flags)
	}
}

// gather returns what all front ends of a service port share.
func (p *Program) gather(s *kube.Service, clusterIP netip.Addr, port kube.ServicePort, from []*kube.EndpointSlice) LoadBalancer {
	lb := LoadBalancer{Service: s, Changed: s.Changed, InternalPort: cmp.Or(port.TargetPort, port.Port), Uncertain: s.Partial || len(from) == 0}
	for _, slice := range from {
		if lb.Uncertain = lb.Uncertain || slice.Partial; slice.Changed.After(lb.Changed) {
			lb.Changed = slice.Changed
		}
		i := slices.IndexFunc(slice.Ports, func(sp kube.ServicePort) bool { return sp.Name == port.Name && sp.Protocol == port.Protocol })
		if i < 0 {
			continue
		}
		lb.InternalPort = cmp.Or(slice.Ports[i].Port, lb.InternalPort)
		lb.Candidates = slices.Grow(lb.Candidates, len(slice.Endpoints))
		for j := range slice.Endpoints {
			if e := &slice.Endpoints[j]; e.Addr.Is4() == clusterIP.Is4() {
				lb.Candidates = append(lb.Candidates, Backend{Endpoint: e, Slice: slice, Local: e.Node != "" && e.Node == p.in.Node})
			}
		}
	}
	// An endpoint that moves between slices may stand in both.
	slices.SortStableFunc(lb.Candidates, func(a, b Backend) int { return a.Addr.Compare(b.Addr) })
	lb.Candidates = slices.CompactFunc(lb.Candidates, func(a, b Backend) bool { return a.Addr == b.Addr })
	return lb
}

// filter shares all's memory in the usual case that every backend is kept.
func filter(all []Backend, keep func(Backend) bool) []Backend {
	drop := func(b Backend) bool { return !keep(b) }
	if !slices.ContainsFunc(all, drop) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), drop)
}

// sourceVIP is the node's own address if a backend cannot route back to a pod address.
func (p *Program) sourceVIP(backends []Backend) netip.Addr {
	if !p.overlay {
		return netip.Addr{}
	}
	for _, b := range backends {
		if host, known := p.peers.Lookup(b.Addr); !b.Local && (!known || host == b.Addr) {
			return p.in.NodeIP
		}
	}
	return p.in.Settings.SourceVIP.Value
}

// Endpoints yields the endpoints that kube-proxy makes: on an overlay the source
// VIP's and one for each ClusterIP, and on any network one for each remote
// backend. They have no ID, and no MAC where it is the host adapter's.
func (p *Program) Endpoints() iter.Seq[hnsmodel.Endpoint] {
	return func(yield func(hnsmodel.Endpoint) bool) {
		seen, more := map[netip.Addr]bool{}, true
		add := func(addr netip.Addr, remote bool, mac net.HardwareAddr) {
			if !more || seen[addr] || !addr.IsValid() {
				return
			}
			seen[addr] = true
			e := hnsmodel.Endpoint{Network: p.in.Network.ID, Addrs: []netip.Prefix{cidr.Single(addr)}, Remote: remote, MAC: mac}
			if host, _ := p.peers.Lookup(addr); p.overlay && remote {
				e.Policies.ProviderAddress = cmp.Or(host, p.in.NodeIP)
			}
			more = yield(e)
		}
		if p.overlay {
			add(p.in.Settings.SourceVIP.Value, false, nil)
		}
		for _, lb := range p.LoadBalancers {
			if p.overlay && lb.Kind == ClusterIP {
				add(lb.Frontend.Addr, true, nil)
			}
			for _, b := range lb.Backends {
				if raw := b.Addr.As16(); !b.Local {
					add(b.Addr, true, append(net.HardwareAddr{0x02, 0x11}, raw[12:]...))
				}
			}
		}
	}
}
