package hnsmodel

import (
	"net"
	"net/netip"
	"strings"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/source"
)

// policy holds the fields of any policy or port mapping, in either schema.
type policy struct {
	kind         string
	pos          source.Pos
	destination  netip.Prefix
	provider     netip.Addr
	mac          net.HardwareAddr
	isolation    int
	adapter      string
	encapsulated bool
	exceptions   []netip.Prefix
	destinations []netip.Addr
	port         PortMapping
	hidden       bool
}

const distributeBySourceIP = 2

func (d *decoder) policies(o *object) (whole bool) {
	shown := true
	return d.eachObject(func() {
		p := d.policy(o)
		shown = shown && !p.hidden
		o.apply(&p)
	}) && shown
}

func (d *decoder) policy(o *object) policy {
	p := policy{pos: d.r.NextPos()}
	d.policyMembers(o, &p)
	return p
}

func (d *decoder) policyMembers(o *object, p *policy) {
	for key := range d.r.Members() {
		whole := true
		switch string(key) {
		case "type":
			p.kind = d.r.Shared()
		case "settings":
			whole = d.r.Kind() == 'n' || d.shown(func() { d.policyMembers(o, p) })
		case "value":
			whole = d.policies(o)
		case "destinationprefix":
			p.destination = d.r.Prefix()
		case "pa", "provideraddress":
			p.provider = d.r.Addr()
		case "distributedroutermacaddress", "address":
			p.mac = d.mac()
		case "vsid", "isolationid", "vlan":
			p.isolation = int(d.r.Int())
		case "networkadaptername":
			p.adapter = d.r.Text()
		case "needencap":
			p.encapsulated = d.r.Bool()
		case "exceptionlist", "exceptions":
			whole = d.eachWord(func(word string) {
				if prefix := d.prefixOrAddr(word); prefix.IsValid() {
					p.exceptions = append(p.exceptions, prefix)
				}
			})
		case "destinations":
			whole = d.addrs(&p.destinations)
		default:
			d.portMember(o, &p.port, key)
		}
		p.hidden = p.hidden || !whole
	}
}

func (d *decoder) prefixOrAddr(word string) netip.Prefix {
	if !strings.Contains(word, "/") {
		return cidr.Single(d.r.ParseAddr([]byte(word)))
	}
	return d.r.ParsePrefix([]byte(word))
}

// portMember reads the fields of a v2 port mapping or a v1 ELB policy.
func (d *decoder) portMember(o *object, port *PortMapping, key []byte) {
	flag := func(f PortFlags) {
		if d.r.Bool() {
			port.Flags |= f
		}
	}
	switch string(key) {
	case "protocol":
		port.Protocol, _ = ParseProtocol(d.r.Shared()) // an ACL's 256, for "any", is not needed
	case "externalport":
		port.ExternalPort = d.r.Port()
	case "internalport":
		port.InternalPort = d.r.Port()
	case "flags":
		port.Flags |= PortFlags(d.r.Int() & 0xff)
	case "distributiontype":
		port.ClientAffinity = d.r.Int() == distributeBySourceIP
	case "ilb":
		flag(PortILB)
	case "localroutedvip":
		flag(PortLocalRoutedVIP)
	case "isdsr":
		o.balancer.DSR = d.r.Bool()
	case "sourcevip":
		o.balancer.SourceVIP = d.r.Addr()
	case "vips":
		o.show(HiddenAddresses, d.addrs(&o.balancer.Frontends))
	}
}

func (o *object) apply(p *policy) {
	is := func(name string) bool { return strings.EqualFold(p.kind, name) }
	switch {
	case is("PA"), is("ProviderAddress"):
		o.Policies.ProviderAddress = p.provider
	case is("OutBoundNAT"):
		o.Policies.NAT = o.Policies.NAT || len(p.destinations) == 0
		o.Policies.NATExceptions = append(o.Policies.NATExceptions, p.exceptions...)
		o.Policies.LoopbackDSR = append(o.Policies.LoopbackDSR, p.destinations...)
	case is("ROUTE"), is("SDNRoute"):
		o.Policies.Routes = append(o.Policies.Routes, Route{Destination: p.destination, Encapsulated: p.encapsulated, Pos: p.pos})
	case is("ACL"):
		o.Policies.ACLs++
	case is("RemoteSubnetRoute") && p.destination.IsValid():
		o.network.PeerRoutes = append(o.network.PeerRoutes,
			PeerRoute{Destination: p.destination, ProviderAddress: p.provider, RouterMAC: p.mac, VSID: p.isolation, Pos: p.pos})
	case is("HostRoute"):
		o.network.HostRoute = true
	case is("DrMacAddress"):
		o.network.RouterMAC = p.mac
	case is("NetAdapterName"):
		o.network.Adapter = p.adapter
	case is("VLAN"):
		o.network.VLAN = p.isolation
	case is("VSID"):
		o.vsid = p.isolation
	case is("ELB"):
		o.kinds |= isLoadBalancer
		o.balancer.Ports = append(o.balancer.Ports, p.port)
	}
}
