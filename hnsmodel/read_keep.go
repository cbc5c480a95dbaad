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

// keep files a finished object under its kind.
func (d *decoder) keep(o *object) {
	s := d.snapshot
	d.objects++
	switch typed := o.network.Type; {
	case o.kinds&isWrapper != 0:
	case o.kinds&isLoadBalancer != 0:
		s.LoadBalancers.Add(o.asLoadBalancer(), o.Pos)
	case o.kinds&isEndpoint != 0:
		s.Endpoints.Add(o.asEndpoint(), o.Pos)
	case o.kinds&isNetwork != 0, o.Name != "" && (typed == Overlay || typed == L2Bridge || typed == Transparent || typed == NAT):
		s.Networks.Add(o.asNetwork(), o.Pos)
	case o.kinds&isNamespace != 0, strings.HasPrefix(string(typed), "Host"), strings.HasPrefix(string(typed), "Guest"):
		space := o.space
		space.ID, space.Pos, space.Default = o.ID, o.Pos, space.Default || strings.HasSuffix(string(typed), "Default")
		s.Namespaces.Add(&space, o.Pos)
	default:
		d.objects--
		d.strangers, d.stranger, d.cut = d.strangers+1, o.Pos, true
	}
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
