package cniconf

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"reflect"
	"slices"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/internal/jsondoc"
	"github.com/hnskit/hnskit/source"
)

// Spec says what a new file for flannel on Windows should do.
type Spec struct {
	// Name is the file's base name; one that ends in .conflist gives a list.
	// The default is "10-flannel.conf".
	Name    string
	Network string
	// Version is the cniVersion. The default, 0.2.0, suits every release of every plugin.
	Version string
	// Plugin is WinOverlay, WinBridge, SDNOverlay or SDNBridge.
	Plugin Type
	// Runtime decides the dialect of win-overlay and win-bridge. The default is Containerd.
	Runtime  Runtime
	Policies hnsmodel.Policies
}

// New returns a file in which flannel delegates to the plugin, with the
// policies in the dialect and under the key that the plugin reads.
func New(spec Spec) (*File, error) {
	if kind := spec.Plugin.NetworkType(); kind != hnsmodel.Overlay && kind != hnsmodel.L2Bridge {
		return nil, fmt.Errorf("cannot write a file for plugin %q: want win-overlay, win-bridge, sdnoverlay or sdnbridge", spec.Plugin)
	}
	if spec.Plugin.isSDN() && spec.Runtime == Docker {
		return nil, fmt.Errorf("%s needs containerd; under Docker use win-overlay or win-bridge", spec.Plugin)
	}
	delegate := &Plugin{Type: spec.Plugin, ForceBridgeGateway: spec.Plugin == SDNBridge}
	schema, route, provider := hnsmodel.V2, "SDNRoute", "ProviderAddress"
	if spec.Runtime == Docker {
		schema, route, provider = hnsmodel.V1, "ROUTE", "PA"
	} else if spec.Plugin.isWin() {
		delegate.APIVersion = 2
	}
	if ps := spec.Policies; ps.NAT {
		delegate.Policies = append(delegate.Policies, Policy{Type: "OutBoundNAT", Schema: schema, Exceptions: slices.Clone(ps.NATExceptions)})
	}
	for _, r := range spec.Policies.Routes {
		delegate.Policies = append(delegate.Policies, Policy{Type: route, Schema: schema, Destination: r.Destination, Encapsulated: r.Encapsulated})
	}
	if addr := spec.Policies.ProviderAddress; addr.IsValid() {
		delegate.Policies = append(delegate.Policies, Policy{Type: provider, Schema: schema, ProviderAddress: addr})
	}
	f := &File{
		Name: cmp.Or(spec.Name, "10-flannel.conf"), Network: spec.Network, Version: cmp.Or(spec.Version, "0.2.0"),
		Plugins: []*Plugin{{Type: Flannel, Capabilities: []string{"portMappings", "dns"}, Delegate: delegate}},
	}
	written, _ := Parse(f.Name, f.Marshal()) // Validate repeats its problems
	if err := written.Validate(source.Windows, cmp.Or(spec.Runtime, Containerd)); err != nil {
		return nil, err
	}
	return f, nil
}

// Marshal returns the file as the runtime reads it: UTF-8 with no byte order
// mark. A parsed file keeps its order and the keys that this package does not know.
func (f *File) Marshal() []byte {
	root := f.doc.Root.Clone()
	wasList := root.Get("plugins") != nil
	isList := len(f.Plugins) != 1 || path.Ext(f.Name) == ".conflist" || wasList && !IsCandidate(f.Name)
	switch {
	case isList && !wasList:
		root = jsondoc.Obj()
	case !isList && f.Plugins[0].node != nil:
		root = f.Plugins[0].node.Clone()
	}
	root.SetExact("name", jsondoc.Str(f.Network))
	root.SetExact("cniVersion", jsondoc.Str(f.Version).OrNil())
	if isList {
		root.SetExact("plugins", jsondoc.List(f.Plugins, func(p *Plugin) *jsondoc.Node { return p.write(p.node.Clone()) }))
	} else {
		root.Set("plugins", nil)
		f.Plugins[0].write(root)
	}
	return root.Marshal()
}

// write updates only what differs from n, so that what could not be read stays as it was.
func (p *Plugin) write(n *jsondoc.Node) *jsondoc.Node {
	old := readPlugin(new(jsondoc.Typed), n)
	update := func(changed bool, value *jsondoc.Node, keys ...string) {
		if !changed {
			return
		}
		if len(keys) == 2 {
			parent := n.Get(keys[0]).Clone()
			parent.Set(keys[1], value)
			value = parent.OrNil()
		}
		n.Set(keys[0], value)
	}
	update(p.Type != old.Type, jsondoc.Str(string(p.Type)).OrNil(), "type")
	update(p.APIVersion != old.APIVersion, jsondoc.Int(p.APIVersion).OrNil(), "apiVersion")
	for _, name := range slices.Concat(p.Capabilities, old.Capabilities) {
		on := slices.Contains(p.Capabilities, name)
		update(on != slices.Contains(old.Capabilities, name), jsondoc.Bool(on).OrNil(), "capabilities", name)
	}
	update(!slices.Equal(p.DNS, old.DNS), jsondoc.List(p.DNS, jsondoc.Stringer).OrNil(), "dns", "nameservers")
	update(p.IPAM != old.IPAM, jsondoc.Str(string(p.IPAM)).OrNil(), "ipam", "type")
	ranges := jsondoc.List(p.Subnets, func(s netip.Prefix) *jsondoc.Node { return jsondoc.Arr(jsondoc.Obj(jsondoc.Stringer(s).As("subnet"))) })
	update(!slices.Equal(p.Subnets, old.Subnets), nil, "ipam", "subnet")
	update(!slices.Equal(p.Subnets, old.Subnets), ranges.OrNil(), "ipam", "ranges")
	update(p.LoopbackDSR != old.LoopbackDSR, jsondoc.Bool(true).If(p.LoopbackDSR && !p.Type.isSDN()), "loopbackDSR")
	update(p.LoopbackDSR != old.LoopbackDSR, jsondoc.Bool(true).If(p.LoopbackDSR && p.Type.isSDN()), "optionalFlags", "loopbackDSR")
	update(p.ForceBridgeGateway != old.ForceBridgeGateway, jsondoc.Bool(p.ForceBridgeGateway).OrNil(), "optionalFlags", "forceBridgeGateway")
	for _, list := range []string{listWin, listSDN, listOldWin} {
		entries := jsondoc.Arr()
		for _, policy := range p.Policies {
			if cmp.Or(policy.List, p.Type.policyList()) == list {
				entries.Add(policy.write(cmp.Or(p.Type, WinBridge).schema(p.APIVersion)))
			}
		}
		update(len(entries.Children) > 0 || len(n.Get(list).Items()) > 0, entries.OrNil(), list)
	}
	if p.Delegate == nil {
		n.Set("delegate", nil)
	} else {
		n.Set("delegate", p.Delegate.write(p.Delegate.node.Clone()))
	}
	return n
}

func (p Policy) write(usual hnsmodel.Schema) *jsondoc.Node {
	entry := p.entry.Clone()
	if p.entry != nil && reflect.DeepEqual(p, readPolicy(new(jsondoc.Typed), p.List, p.entry)) {
		return entry
	}
	p.Schema = cmp.Or(p.Schema, usual)
	old := entry.Get("Value")
	if old == nil { // a policy without its wrapper
		old, entry = entry, jsondoc.Obj()
	}
	fields := cmp.Or(old.Get("Settings"), old).Clone()
	for _, key := range []string{"Type", "Exceptions", "ExceptionList", "PA", "ProviderAddress"} {
		fields.Set(key, nil)
	}
	exceptions, provider := "ExceptionList", "PA"
	if p.Schema == hnsmodel.V2 {
		exceptions, provider = "Exceptions", "ProviderAddress"
	}
	fields.Set(exceptions, jsondoc.List(p.Exceptions, jsondoc.Stringer).OrNil())
	fields.Set("Destinations", jsondoc.List(p.Destinations, jsondoc.Stringer).OrNil())
	fields.Set("DestinationPrefix", jsondoc.Stringer(p.Destination).If(p.Destination.IsValid()))
	fields.Set("NeedEncap", jsondoc.Bool(p.Encapsulated).If(p.purpose() == routePurpose))
	fields.Set(provider, jsondoc.Stringer(p.ProviderAddress).If(p.ProviderAddress.IsValid()))
	value := jsondoc.Obj(jsondoc.Str(p.Type).As("Type"))
	if old.Get("Settings") != nil {
		value = old.Clone()
		value.Set("Type", jsondoc.Str(p.Type))
	}
	value.Set("Settings", fields.If(p.Schema == hnsmodel.V2))
	if p.Schema != hnsmodel.V2 {
		for _, field := range fields.Children {
			value.Set(field.Key, field)
		}
	}
	entry.Set("Name", jsondoc.Str(entryName))
	entry.Set("Value", value)
	return entry
}
