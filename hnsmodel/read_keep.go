package hnsmodel

import (
	"strings"
)

// Bits of the Flags member.
const (
	flagRemoteEndpoint = 1
	flagDSR            = 1
	flagIPv6           = 2
	flagNonPersistent  = 8
)

// keep files an object under its kind. One that is cut off keeps what came
// before the cut, with every part hidden.
func (d *decoder) keep(o *object) {
	if d.r.Broken() {
		o.Hidden = HiddenAddresses | HiddenPolicies | HiddenBackends | HiddenDetails
		o.kinds &^= isNamespace // it has no way to say that it is partial
	} else if o.kinds&^isNamespace == 0 {
		o.kinds |= o.kindByType() // never for a cut object: an endpoint has its network's Type
	}
	s := d.snapshot
	switch {
	case o.kinds&isWrapper != 0:
	case o.kinds&isLoadBalancer != 0:
		o.balancer.RawPolicies = d.pending.since(o.mark, balancerClass)
		s.LoadBalancers.Add(o.asLoadBalancer(), o.Pos)
	case o.kinds&isEndpoint != 0:
		o.Policies.Raw = d.pending.since(o.mark, endpointClasses&^o.lossy)
		s.Endpoints.Add(o.asEndpoint(), o.Pos)
	case o.kinds&isNetwork != 0:
		o.network.RawPolicies = d.pending.since(o.mark, networkClasses)
		s.Networks.Add(o.asNetwork(), o.Pos)
	case o.kinds&isNamespace != 0:
		s.Namespaces.Add(o.asNamespace(), o.Pos)
	default:
		d.strangers, d.stranger, d.cut = d.strangers+1, o.Pos, true
		return
	}
	d.objects++
}

// kindByType judges an object that has none of the keys that only one kind has.
func (o *object) kindByType() kinds {
	typed := o.network.Type
	isNetworkType := typed == Overlay || typed == L2Bridge || typed == Transparent || typed == NAT
	switch {
	case isNetworkType && o.Name != "":
		return isNetwork
	case strings.HasPrefix(string(typed), "Host"), strings.HasPrefix(string(typed), "Guest"):
		return isNamespace
	}
	return 0
}

func (o *object) asNamespace() *Namespace {
	space := o.space
	space.ID, space.Pos = o.ID, o.Pos
	space.Default = space.Default || strings.HasSuffix(string(o.network.Type), "Default")
	return &space
}

func (o *object) asNetwork() *Network {
	n := o.network
	n.ID, n.Name, n.Pos = o.ID, o.Name, o.Pos
	n.NonPersistent = o.flags&flagNonPersistent != 0
	n.Hidden = o.Hidden | (HiddenAddresses|HiddenPolicies)&^o.seen
	if o.Policies.ProviderAddress.IsValid() {
		n.ManagementIP = o.Policies.ProviderAddress
	}
	return &n
}

func (o *object) asEndpoint() *Endpoint {
	for i, addr := range o.v1Addrs {
		if !o.Holds(addr) { // an object may give its address in both schemas
			o.addAddress(addr, o.v1Bits[i])
		}
	}
	if o.Network != "" && o.MAC != nil {
		o.seen |= HiddenDetails // a whole object, in which an absent flag means false
	}
	e := o.Endpoint
	e.Remote = e.Remote || o.flags&flagRemoteEndpoint != 0
	e.Hidden |= (HiddenAddresses | HiddenPolicies | HiddenDetails) &^ o.seen
	return &e
}

func (o *object) asLoadBalancer() *LoadBalancer {
	lb := o.balancer
	lb.ID, lb.Pos = o.ID, o.Pos
	lb.DSR, lb.IPv6 = lb.DSR || o.flags&flagDSR != 0, o.flags&flagIPv6 != 0
	lb.Hidden = o.Hidden | (HiddenPolicies|HiddenBackends)&^o.seen
	if lb.Hidden.Has(HiddenPolicies) && !o.seen.Has(HiddenAddresses) {
		lb.Hidden |= HiddenAddresses // v1 keeps the front ends in the policy
	}
	return &lb
}
