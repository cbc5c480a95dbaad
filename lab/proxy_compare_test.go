package lab_test

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/hnskit/hnskit/hnsmodel"
)

// aspect is one thing that is compared.
type aspect string

const (
	balancerExists aspect = "load balancer"
	backends       aspect = "backends"
	backendPort    aspect = "backends' port"
	balancerFlags  aspect = "flags"
	sourceVIP      aspect = "source VIP"
	endpointExists aspect = "endpoint"
	endpointKind   aspect = "kind of endpoint"
	endpointHost   aspect = "provider address"
	endpointMAC    aspect = "MAC"
)

// place is a load balancer's front end, or an endpoint's address.
type place struct {
	hnsmodel.Frontend
	// ipv6 tells a node port's two load balancers apart.
	ipv6 bool
}

func (p place) isEndpoint() bool { return p.Port == 0 }

func (p place) String() string {
	switch {
	case p.isEndpoint():
		return p.Addr.String()
	case p.ipv6:
		return p.Frontend.String() + " of IPv6"
	}
	return p.Frontend.String()
}

// picture is an HNS without what is chance: IDs, and the order of lists.
type picture map[place]map[aspect]string

func pictureOf(hns *hnsmodel.Snapshot) picture {
	p := picture{}
	endpoints := map[hnsmodel.ID]*hnsmodel.Endpoint{}
	for _, e := range hns.Endpoints.Items {
		endpoints[e.ID] = e
		p[place{Frontend: hnsmodel.Frontend{Addr: e.Addr()}}] = describeEndpoint(e)
	}
	for _, lb := range hns.LoadBalancers.Items {
		for frontend := range lb.Listeners() {
			p[place{frontend, lb.IPv6}] = describeBalancer(lb, endpoints)
		}
	}
	return p
}

func describeEndpoint(e *hnsmodel.Endpoint) map[aspect]string {
	aspects := map[aspect]string{
		endpointExists: "one",
		endpointKind:   fmt.Sprint("remote=", e.Remote),
		endpointHost:   e.Policies.ProviderAddress.String(),
	}
	// kube-proxy derives a backend's MAC. The others are the adapter's, which Expect is not told.
	if e.MAC[0] == 0x02 && e.MAC[1] == 0x11 {
		aspects[endpointMAC] = e.MAC.String()
	}
	return aspects
}

func describeBalancer(lb *hnsmodel.LoadBalancer, endpoints map[hnsmodel.ID]*hnsmodel.Endpoint) map[aspect]string {
	var addrs []netip.Addr
	for _, id := range lb.Backends {
		var addr netip.Addr // of an endpoint that is gone
		if e := endpoints[id]; e != nil {
			addr = e.Addr()
		}
		addrs = append(addrs, addr)
	}
	slices.SortFunc(addrs, netip.Addr.Compare)
	port := lb.Ports[0]
	return map[aspect]string{
		balancerExists: "one",
		backends:       fmt.Sprint(addrs),
		backendPort:    fmt.Sprint(port.InternalPort),
		balancerFlags:  fmt.Sprintf("port=%d DSR=%t affinity=%t", port.Flags, lb.DSR, port.ClientAffinity),
		sourceVIP:      lb.SourceVIP.String(),
	}
}

// difference is one thing on which the model and kube-proxy disagree. An empty value means none.
type difference struct {
	place       place
	aspect      aspect
	model, real string
}

func (d difference) String() string {
	return fmt.Sprintf("%v: %s: the model has %q, and kube-proxy %q", d.place, d.aspect, d.model, d.real)
}

// differences lists only its existence for an object that one side lacks.
func differences(model, actual picture) (all []difference) {
	places := maps.Clone(model)
	maps.Copy(places, actual)
	for at := range places {
		aspects := []aspect{balancerExists, endpointExists}
		if model[at] != nil && actual[at] != nil {
			aspects = []aspect{backends, backendPort, balancerFlags, sourceVIP, endpointKind, endpointHost, endpointMAC}
		}
		for _, a := range aspects {
			if model[at][a] != actual[at][a] {
				all = append(all, difference{place: at, aspect: a, model: model[at][a], real: actual[at][a]})
			}
		}
	}
	return all
}
