package hnsmodel

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/source"
)

// Schema is a version of HNS's JSON. It also names the two dialects in which a
// CNI file can write policies.
type Schema int

// In V1 a policy's fields stand beside its Type; in V2 they stand in Settings.
const (
	V1 Schema = 1
	V2 Schema = 2
)

// Protocol is an IP protocol number.
type Protocol uint8

// The protocols that Kubernetes Services and ping use.
const (
	ICMP Protocol = 1
	TCP  Protocol = 6
	UDP  Protocol = 17
	SCTP Protocol = 132
)

// String returns the protocol's name in upper case, or its number.
func (p Protocol) String() string {
	switch p {
	case ICMP:
		return "ICMP"
	case TCP:
		return "TCP"
	case UDP:
		return "UDP"
	case SCTP:
		return "SCTP"
	}
	return strconv.Itoa(int(p))
}

// MarshalText implements [encoding.TextMarshaler].
func (p Protocol) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Protocol) UnmarshalText(text []byte) (err error) {
	*p, err = ParseProtocol(string(text))
	return err
}

// ParseProtocol reads a protocol's name, in any case, or its number.
func ParseProtocol(text string) (Protocol, error) {
	for _, p := range []Protocol{TCP, UDP, SCTP, ICMP} {
		if strings.EqualFold(text, p.String()) {
			return p, nil
		}
	}
	n, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		return 0, fmt.Errorf("%.20q is not a protocol such as tcp, udp or icmp", text)
	}
	return Protocol(n), nil
}

// Policies is the sum of an endpoint's policies. The zero value has none.
type Policies struct {
	// NAT is whether outbound traffic takes the host's address.
	NAT bool
	// NATExceptions are the destinations that keep the pod's address.
	NATExceptions []netip.Prefix
	// LoopbackDSR are the destinations of OutBoundNAT policies that only let
	// a pod reach itself through a Service.
	LoopbackDSR []netip.Addr
	Routes      []Route
	// ProviderAddress is the host that an overlay's packets come from or go to.
	ProviderAddress netip.Addr
	// ACLs counts the access control rules, which hnskit does not evaluate.
	ACLs int
	// Raw are the policies that the fields above cannot stand for: ACLs, those of
	// other types, and all of a type if their sum would lose something, as with
	// a route's NextHop or one OutBoundNAT for each IP family. They count in the
	// fields too, and an edit must change both.
	Raw []RawPolicy
}

// Route is a ROUTE or SDNRoute policy.
type Route struct {
	Destination netip.Prefix
	// Encapsulated routes lead to the host's load balancers.
	Encapsulated bool
	Pos          source.Pos
}

// Translates reports whether traffic to any address in p takes the host's address.
func (ps Policies) Translates(p netip.Prefix) bool {
	return ps.NAT && !cidr.Covers(ps.NATExceptions, p)
}

// Encapsulated returns the destinations of the encapsulated routes.
func (ps Policies) Encapsulated() []netip.Prefix {
	var prefixes []netip.Prefix
	for _, r := range ps.Routes {
		if r.Encapsulated {
			prefixes = append(prefixes, r.Destination)
		}
	}
	return prefixes
}

// Encapsulates reports whether traffic to all of p reaches the host's load balancers.
func (ps Policies) Encapsulates(p netip.Prefix) bool { return cidr.Covers(ps.Encapsulated(), p) }

// Merge returns the sum of ps and others, which shares no memory with them.
func (ps Policies) Merge(others ...Policies) Policies {
	var sum Policies
	for _, other := range append([]Policies{ps}, others...) {
		sum.NAT = sum.NAT || other.NAT
		sum.NATExceptions = append(sum.NATExceptions, other.NATExceptions...)
		sum.LoopbackDSR = append(sum.LoopbackDSR, other.LoopbackDSR...)
		sum.Routes = append(sum.Routes, other.Routes...)
		sum.ACLs += other.ACLs
		sum.Raw = append(sum.Raw, other.Raw...)
		if other.ProviderAddress.IsValid() {
			sum.ProviderAddress = other.ProviderAddress
		}
	}
	return sum
}
