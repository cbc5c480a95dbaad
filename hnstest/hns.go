package hnstest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/source"
)

// HNS is a fake Host Networking Service. The zero HNS is an empty one of Windows
// Server 2022. It is safe for concurrent use, shares nothing with other
// instances, and copies every object that goes in or out.
//
// It refuses these requests, with HNS's codes. Observed means that public bug
// reports show the code for that request; the rest are inferred from the codes' names.
//
//	an endpoint outside its network's subnets   0x803b001e  observed
//	an endpoint at the network address          0x803b002f  observed, from build 19041
//	an endpoint at the gateway or broadcast     0x803b002f  inferred
//	an endpoint at an address that is taken     0x1392      observed for pods, inferred for remote endpoints
//	a network whose name is in use              0x803b0010  observed
//	an endpoint or deletion with no network     0x803b0001  inferred
//	a deletion with no such endpoint            0x803b0002  inferred
//	a load balancer with an unknown backend     0x803b001c  observed for an empty list
//	a load balancer at a front end in use       0x803b0013  observed
//	a NAT exception with host bits              0x803b000d  observed on Server 2022
//	DSR on a version without it                 0x803b0015  inferred
//
// It does not model packets, adapters or the vSwitch, namespaces, ACLs, port
// reservations, changes to existing objects, delays, or differences between builds.
// It has not been compared with a real HNS; [TestHNS] is the suite for that.
type HNS struct {
	mu        sync.Mutex
	version   hnsmodel.Version
	serial    int
	host      [4]byte // ends each ID, so that two nodes share none
	networks  map[hnsmodel.ID]stored[hnsmodel.Network]
	endpoints map[hnsmodel.ID]stored[hnsmodel.Endpoint]
	balancers map[hnsmodel.ID]stored[hnsmodel.LoadBalancer]
	addresses map[address]hnsmodel.ID
	frontends map[hnsmodel.Frontend]bool
	failures  map[Operation][]error
}

var _ hnsmodel.ReadWriter = (*HNS)(nil)

// stored is an object and its place in the order of creation.
type stored[T any] struct {
	object *T
	serial int
}

type address struct {
	network hnsmodel.ID
	addr    netip.Addr
}

// Operation is a kind of call, for [HNS.FailNext].
type Operation string

// The operations.
const (
	List               Operation = "List"
	CreateNetwork      Operation = "CreateNetwork"
	DeleteNetwork      Operation = "DeleteNetwork"
	CreateEndpoint     Operation = "CreateEndpoint"
	DeleteEndpoint     Operation = "DeleteEndpoint"
	CreateLoadBalancer Operation = "CreateLoadBalancer"
	DeleteLoadBalancer Operation = "DeleteLoadBalancer"
)

// NewHNS returns a fake that holds a copy of the snapshot's objects, and has its version.
func NewHNS(s *hnsmodel.Snapshot) *HNS {
	h := &HNS{version: s.Version.Value}
	h.prepare()
	for _, n := range s.Networks.Items {
		h.addNetwork(cloneNetwork(n))
	}
	for _, e := range s.Endpoints.Items {
		h.addEndpoint(cloneEndpoint(e))
	}
	for _, lb := range s.LoadBalancers.Items {
		h.addBalancer(cloneBalancer(lb))
	}
	return h
}

func (h *HNS) prepare() {
	if h.networks == nil {
		h.version = cmp.Or(h.version, hnsmodel.Version{Major: 13, Minor: 3})
		h.networks, h.endpoints = map[hnsmodel.ID]stored[hnsmodel.Network]{}, map[hnsmodel.ID]stored[hnsmodel.Endpoint]{}
		h.balancers, h.failures = map[hnsmodel.ID]stored[hnsmodel.LoadBalancer]{}, map[Operation][]error{}
		h.addresses, h.frontends = map[address]hnsmodel.ID{}, map[hnsmodel.Frontend]bool{}
	}
}

func (h *HNS) lock() (unlock func()) {
	h.mu.Lock()
	h.prepare()
	return h.mu.Unlock
}

// FailNext makes the next call of that kind fail with err and change nothing. Several
// failures queue up; a nil err lets one call through, to reach a later one.
func (h *HNS) FailNext(op Operation, err error) {
	defer h.lock()()
	h.failures[op] = append(h.failures[op], err)
}

// call runs one operation under the lock.
func call[T any](ctx context.Context, h *HNS, op Operation, do func() (T, error)) (result T, err error) {
	defer h.lock()()
	if err = ctx.Err(); err == nil && len(h.failures[op]) > 0 {
		err, h.failures[op] = h.failures[op][0], h.failures[op][1:]
	}
	if err == nil {
		result, err = do()
	}
	if err != nil {
		err = fmt.Errorf("hcn%s failed in Win32: %w", op, err)
	}
	return result, err
}

func list[T any](objects map[hnsmodel.ID]stored[T], clone func(*T) *T) []*T {
	all := make([]*T, 0, len(objects))
	for _, s := range slices.SortedFunc(maps.Values(objects), func(a, b stored[T]) int { return a.serial - b.serial }) {
		all = append(all, clone(s.object))
	}
	return all
}

// Snapshot returns a copy of every object, for a check or a [state.Node].
func (h *HNS) Snapshot() *hnsmodel.Snapshot {
	defer h.lock()()
	return &hnsmodel.Snapshot{
		Networks: source.All(list(h.networks, cloneNetwork)...), Endpoints: source.All(list(h.endpoints, cloneEndpoint)...),
		LoadBalancers: source.All(list(h.balancers, cloneBalancer)...), Version: source.At(h.version, source.Pos{}),
	}
}

// Version implements [hnsmodel.Reader].
func (h *HNS) Version(ctx context.Context) (hnsmodel.Version, error) {
	defer h.lock()()
	return h.version, ctx.Err()
}

// Networks implements [hnsmodel.Reader].
func (h *HNS) Networks(ctx context.Context) ([]*hnsmodel.Network, error) {
	return call(ctx, h, List, func() ([]*hnsmodel.Network, error) { return list(h.networks, cloneNetwork), nil })
}

// Endpoints implements [hnsmodel.Reader].
func (h *HNS) Endpoints(ctx context.Context) ([]*hnsmodel.Endpoint, error) {
	return call(ctx, h, List, func() ([]*hnsmodel.Endpoint, error) { return list(h.endpoints, cloneEndpoint), nil })
}

// LoadBalancers implements [hnsmodel.Reader].
func (h *HNS) LoadBalancers(ctx context.Context) ([]*hnsmodel.LoadBalancer, error) {
	return call(ctx, h, List, func() ([]*hnsmodel.LoadBalancer, error) { return list(h.balancers, cloneBalancer), nil })
}

// Namespaces implements [hnsmodel.Reader]. The fake has none.
func (h *HNS) Namespaces(ctx context.Context) ([]*hnsmodel.Namespace, error) {
	return call(ctx, h, List, func() ([]*hnsmodel.Namespace, error) { return nil, nil })
}

func (h *HNS) setHost(addr netip.Addr) {
	h.mu.Lock()
	defer h.mu.Unlock()
	whole := addr.As16()
	h.host = [4]byte(whole[12:])
}

// newID returns an ID that no object has, also after a snapshot's objects were taken over.
func (h *HNS) newID() hnsmodel.ID {
	for {
		h.serial++
		id := hnsmodel.ID(fmt.Sprintf("%08x-0000-4000-8000-0000%x", h.serial, h.host))
		if h.networks[id].object == nil && h.endpoints[id].object == nil && h.balancers[id].object == nil {
			return id
		}
	}
}

func (h *HNS) newMAC() net.HardwareAddr {
	return net.HardwareAddr{0x00, 0x15, 0x5d, byte(h.serial >> 16), byte(h.serial >> 8), byte(h.serial)}
}

func (h *HNS) addNetwork(n *hnsmodel.Network) {
	h.serial++
	h.networks[n.ID] = stored[hnsmodel.Network]{n, h.serial}
}

func (h *HNS) addEndpoint(e *hnsmodel.Endpoint) {
	h.serial++
	h.endpoints[e.ID], h.addresses[address{e.Network, e.Addr()}] = stored[hnsmodel.Endpoint]{e, h.serial}, e.ID
}

func (h *HNS) addBalancer(lb *hnsmodel.LoadBalancer) {
	h.serial++
	h.balancers[lb.ID] = stored[hnsmodel.LoadBalancer]{lb, h.serial}
	for f := range lb.Listeners() {
		h.frontends[f] = true
	}
}

func (h *HNS) networkNamed(name string) *hnsmodel.Network {
	for _, n := range h.networks {
		if strings.EqualFold(n.object.Name, name) {
			return n.object
		}
	}
	return nil
}

// CreateNetwork implements [hnsmodel.Writer]. An overlay gets a router MAC.
func (h *HNS) CreateNetwork(ctx context.Context, request hnsmodel.Network) (*hnsmodel.Network, error) {
	return call(ctx, h, CreateNetwork, func() (*hnsmodel.Network, error) {
		n := cloneNetwork(&request)
		switch {
		case n.Type == "" || slices.ContainsFunc(n.Subnets, func(s hnsmodel.Subnet) bool { return !s.Prefix.IsValid() }):
			return nil, hnsmodel.ErrInvalidNetwork
		case h.networkNamed(n.Name) != nil:
			return nil, hnsmodel.ErrNetworkExists
		}
		if n.ID = h.newID(); n.Type == hnsmodel.Overlay && n.RouterMAC == nil {
			n.RouterMAC = h.newMAC()
		}
		h.addNetwork(n)
		return cloneNetwork(n), nil
	})
}

// DeleteNetwork implements [hnsmodel.Writer]. The network's endpoints go with it, and so do their load balancers.
func (h *HNS) DeleteNetwork(ctx context.Context, id hnsmodel.ID) error {
	_, err := call(ctx, h, DeleteNetwork, func() (none struct{}, _ error) {
		if h.networks[id].object == nil {
			return none, hnsmodel.ErrNetworkNotFound
		}
		h.removeNetwork(id)
		return none, nil
	})
	return err
}

func (h *HNS) removeNetwork(id hnsmodel.ID) {
	onIt := func(backend hnsmodel.ID) bool {
		return h.endpoints[backend].object != nil && h.endpoints[backend].object.Network == id
	}
	for _, lb := range h.balancers {
		if slices.ContainsFunc(lb.object.Backends, onIt) {
			h.removeBalancer(lb.object)
		}
	}
	for _, e := range h.endpoints {
		if e.object.Network == id {
			h.removeEndpoint(e.object)
		}
	}
	delete(h.networks, id)
}

func (h *HNS) removeEndpoint(e *hnsmodel.Endpoint) {
	delete(h.endpoints, e.ID)
	delete(h.addresses, address{e.Network, e.Addr()})
}

func (h *HNS) removeBalancer(lb *hnsmodel.LoadBalancer) {
	delete(h.balancers, lb.ID)
	for f := range lb.Listeners() {
		delete(h.frontends, f)
	}
}

// CreateEndpoint implements [hnsmodel.Writer]. The request must give an address.
func (h *HNS) CreateEndpoint(ctx context.Context, request hnsmodel.Endpoint) (*hnsmodel.Endpoint, error) {
	return call(ctx, h, CreateEndpoint, func() (*hnsmodel.Endpoint, error) {
		e, network := cloneEndpoint(&request), h.networks[request.Network].object
		if network == nil {
			return nil, hnsmodel.ErrNetworkNotFound
		}
		i := slices.IndexFunc(network.Subnets, func(s hnsmodel.Subnet) bool { return s.Prefix.Contains(e.Addr()) })
		switch {
		case !e.Addr().IsValid():
			return nil, hnsmodel.ErrInvalidEndpoint
		case slices.ContainsFunc(e.Policies.NATExceptions, func(p netip.Prefix) bool { return p != p.Masked() }):
			return nil, hnsmodel.ErrInvalidPolicy
		case !e.Remote && i < 0:
			return nil, hnsmodel.ErrInvalidIP
		case !e.Remote && !cniconf.Allocatable(network.Subnets[i].Prefix.Masked(), e.Addr()):
			return nil, hnsmodel.ErrReservedAddress
		case h.addresses[address{e.Network, e.Addr()}] != "":
			return nil, hnsmodel.ErrObjectExists
		case !e.Remote:
			e.Addrs[0] = netip.PrefixFrom(e.Addr(), network.Subnets[i].Prefix.Bits())
		}
		e.ID, e.Name, e.NetworkName, e.State = h.newID(), cmp.Or(e.Name, "Ethernet"), network.Name, cmp.Or(e.State, hnsmodel.Created)
		if e.MAC == nil {
			e.MAC = h.newMAC()
		}
		h.addEndpoint(e)
		return cloneEndpoint(e), nil
	})
}

// DeleteEndpoint implements [hnsmodel.Writer]. Load balancers keep their reference to it.
func (h *HNS) DeleteEndpoint(ctx context.Context, id hnsmodel.ID) error {
	_, err := call(ctx, h, DeleteEndpoint, func() (none struct{}, _ error) {
		if h.endpoints[id].object == nil {
			return none, hnsmodel.ErrEndpointNotFound
		}
		h.removeEndpoint(h.endpoints[id].object)
		return none, nil
	})
	return err
}

// CreateLoadBalancer implements [hnsmodel.Writer].
func (h *HNS) CreateLoadBalancer(ctx context.Context, request hnsmodel.LoadBalancer) (*hnsmodel.LoadBalancer, error) {
	return call(ctx, h, CreateLoadBalancer, func() (*hnsmodel.LoadBalancer, error) {
		lb := cloneBalancer(&request)
		switch {
		case len(lb.Backends) == 0 || slices.ContainsFunc(lb.Backends, func(id hnsmodel.ID) bool { return h.endpoints[id].object == nil }):
			return nil, hnsmodel.ErrInvalidReference
		case lb.DSR && !h.version.Supports(hnsmodel.FeatureDSR):
			return nil, hnsmodel.ErrUnsupported
		case slices.ContainsFunc(slices.Collect(lb.Listeners()), func(f hnsmodel.Frontend) bool { return h.frontends[f] }):
			return nil, hnsmodel.ErrPortExists
		}
		lb.ID = h.newID()
		h.addBalancer(lb)
		return cloneBalancer(lb), nil
	})
}

// DeleteLoadBalancer implements [hnsmodel.Writer].
func (h *HNS) DeleteLoadBalancer(ctx context.Context, id hnsmodel.ID) error {
	_, err := call(ctx, h, DeleteLoadBalancer, func() (none struct{}, _ error) {
		if h.balancers[id].object == nil {
			return none, hnsmodel.ErrNotFound
		}
		h.removeBalancer(h.balancers[id].object)
		return none, nil
	})
	return err
}

// Reboot removes the non-persistent networks, such as flannel's overlay, with all
// that was on them, and the load balancers that have no backend left.
func (h *HNS) Reboot() {
	defer h.lock()()
	for id, n := range h.networks {
		if n.object.NonPersistent {
			h.removeNetwork(id)
		}
	}
	for _, lb := range h.balancers {
		if !slices.ContainsFunc(lb.object.Backends, func(id hnsmodel.ID) bool { return h.endpoints[id].object != nil }) {
			h.removeBalancer(lb.object)
		}
	}
}
