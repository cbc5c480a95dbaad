// Package flannelcfg reads, checks and writes flannel's configuration:
// net-conf.json ([NetConf]), subnet.env ([SubnetEnv]) and the annotations on a
// Node ([Lease]).
//
// Parsers are lenient and return what the author meant, even from a file saved
// as UTF-16. Validate methods judge as flanneld and the CNI plugin do. One file
// can mean different things on Linux and Windows; [NetConf.Effective] says what.
package flannelcfg

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/internal/jsondoc"
	"github.com/hnskit/hnskit/source"
)

// BackendType is flannel's way of carrying traffic between nodes, in lower case.
type BackendType string

// The backends that work on Windows, and the one that a file without a Backend gets.
const (
	VXLAN  BackendType = "vxlan"
	HostGW BackendType = "host-gw"
	UDP    BackendType = "udp"
)

// NetConf is a net-conf.json as written. Zero fields are absent from the file.
type NetConf struct {
	Network     netip.Prefix
	IPv6Network netip.Prefix
	DisableIPv4 bool // "EnableIPv4": false
	EnableIPv6  bool
	// Subnets and IPv6Subnets count only when flanneld keeps its leases in etcd.
	Subnets, IPv6Subnets Subnets
	Backend              *Backend

	doc jsondoc.Document
}

// Subnets is SubnetLen, SubnetMin and SubnetMax for one IP family.
type Subnets struct {
	Len      int
	Min, Max netip.Addr
}

// Backend is the Backend object. A nil number is absent, which differs from 0.
type Backend struct {
	Type          BackendType
	Name          string
	VNI           *int
	Port          *int
	MACPrefix     string
	GBP           bool
	DirectRouting bool
}

// NewNetConf returns a configuration that means the same on Linux and Windows.
func NewNetConf(network netip.Prefix, backend BackendType) *NetConf {
	c := &NetConf{Network: network.Masked(), Backend: &Backend{Type: backend}}
	if backend == VXLAN {
		c.Backend.VNI, c.Backend.Port = new(WindowsVNI), new(WindowsPort)
	}
	return c
}

// ParseNetConf reads a net-conf.json. The result is never nil: beside an
// error, which is [source.Problems], it holds all that could be read.
func ParseNetConf(name string, data []byte, origin ...source.Origin) (*NetConf, error) {
	doc := jsondoc.Parse(data, source.Locate(name, origin...))
	root := doc.Root
	var t jsondoc.Typed
	c := &NetConf{
		Network:     t.Prefix(root.Get("Network")),
		IPv6Network: t.Prefix(root.Get("IPv6Network")),
		DisableIPv4: root.Get("EnableIPv4") != nil && !t.Bool(root.Get("EnableIPv4")),
		EnableIPv6:  t.Bool(root.Get("EnableIPv6")),
		Subnets:     readSubnets(&t, root, ""),
		IPv6Subnets: readSubnets(&t, root, "IPv6"),
	}
	t.Bool(root.Get("EnableNFTables"))
	if c.Network.Addr().Is6() {
		t.Problems.Add(root.Near("Network"), source.ErrValue, `"Network" is %v, but must be IPv4; IPv6 goes in "IPv6Network"`, c.Network)
		c.Network = netip.Prefix{}
	}
	if b := root.Get("Backend"); t.Is(b, jsondoc.Object) {
		c.Backend = readBackend(&t, b)
	}
	doc.Problems = append(doc.Problems, t.Problems...)
	c.doc = doc
	return c, doc.Problems.Err()
}

func readSubnets(t *jsondoc.Typed, root *jsondoc.Node, family string) Subnets {
	s := Subnets{Min: t.Addr(root.Get(family + "SubnetMin")), Max: t.Addr(root.Get(family + "SubnetMax"))}
	if length := t.Int(root.Get(family + "SubnetLen")); length != nil {
		if s.Len = *length; s.Len < 0 {
			t.Problems.Add(root.Near(family+"SubnetLen"), source.ErrValue, "%q must not be negative", family+"SubnetLen")
		}
	}
	return s
}

func readBackend(t *jsondoc.Typed, n *jsondoc.Node) *Backend {
	// The types of the options are judged by Validate: each system decodes its own.
	var lenient jsondoc.Typed
	return &Backend{
		Type:          BackendType(strings.ToLower(t.Text(n.Get("Type")))),
		Name:          lenient.Text(n.Get("Name")),
		VNI:           lenient.Int(n.Get("VNI")),
		Port:          lenient.Int(n.Get("Port")),
		MACPrefix:     lenient.Text(n.Get("MacPrefix")),
		GBP:           lenient.Bool(n.Get("GBP")),
		DirectRouting: lenient.Bool(n.Get("DirectRouting")),
	}
}

// Pos returns where a key stands, as in Pos("Backend", "VNI"). For an absent
// key it returns the place of the object that lacks it.
func (c *NetConf) Pos(keys ...string) source.Pos { return c.doc.Root.Near(keys...) }

// Partial reports whether a syntax error may have hidden some of the file, so
// that an absent field proves nothing.
func (c *NetConf) Partial() bool {
	return slices.ContainsFunc(c.doc.Problems, func(p source.Problem) bool { return p.Code != source.ErrValue })
}

// Marshal returns the file as flanneld reads it: UTF-8 with no byte order mark.
// A parsed file keeps its order and the keys that this package does not know.
func (c *NetConf) Marshal() []byte {
	root := c.doc.Root.Clone()
	root.Set("Network", jsondoc.Stringer(c.Network).If(c.Network.IsValid()))
	root.Set("IPv6Network", jsondoc.Stringer(c.IPv6Network).If(c.IPv6Network.IsValid()))
	root.Set("EnableIPv4", jsondoc.Bool(false).If(c.DisableIPv4))
	root.Set("EnableIPv6", jsondoc.Bool(true).If(c.EnableIPv6))
	c.Subnets.write(root, "")
	c.IPv6Subnets.write(root, "IPv6")
	root.Set("Backend", c.Backend.write(root.Get("Backend").Clone()))
	return root.Marshal()
}

func (s Subnets) write(root *jsondoc.Node, family string) {
	root.Set(family+"SubnetLen", jsondoc.Int(s.Len).OrNil())
	root.Set(family+"SubnetMin", jsondoc.Stringer(s.Min).If(s.Min.IsValid()))
	root.Set(family+"SubnetMax", jsondoc.Stringer(s.Max).If(s.Max.IsValid()))
}

func (b *Backend) write(n *jsondoc.Node) *jsondoc.Node {
	if b == nil {
		return nil
	}
	number := func(v *int) *jsondoc.Node {
		if v == nil {
			return nil
		}
		return jsondoc.Int(*v)
	}
	n.Set("Type", jsondoc.Str(string(b.Type)).OrNil())
	n.Set("Name", jsondoc.Str(b.Name).OrNil())
	n.Set("VNI", number(b.VNI))
	n.Set("Port", number(b.Port))
	n.Set("MacPrefix", jsondoc.Str(b.MACPrefix).OrNil())
	n.Set("GBP", jsondoc.Bool(b.GBP).OrNil())
	n.Set("DirectRouting", jsondoc.Bool(b.DirectRouting).OrNil())
	return n
}
