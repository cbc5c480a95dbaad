package load

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/host"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// widestUsualRange is the prefix length within which two pod addresses may be one cluster's.
const widestUsualRange = 14

// identity is what tells one machine's blocks from another's.
type identity struct {
	name    string
	os      source.OS
	address netip.Addr
	// subnet is the one that the machine was seen to use.
	subnet netip.Prefix
	// podRange is a range that its cluster's pod addresses were seen to lie in.
	podRange netip.Prefix
	// saved is a pod address from a file, which may be out of date.
	saved netip.Addr
	// accepted says that flanneld started with this subnet.
	accepted bool
	// network is the Network of a net-conf.json.
	network  netip.Prefix
	networks map[hnsmodel.ID]bool
	// single holds the things of which a machine has one, by kind.
	single map[string]string
}

func identify(it *item) identity {
	n := it.Node
	id := identity{
		name: strings.ToLower(n.Name), os: n.OS, address: n.Flanneld.Address.Value, accepted: n.Flanneld.Ready.IsValid(),
		subnet: cmp.Or(n.Flanneld.Lease.Value, n.Kubelet.PodCIDR.Value), networks: map[hnsmodel.ID]bool{}, single: map[string]string{},
	}
	proxy := n.Proxy.Effective()
	id.address = cmp.Or(id.address, proxy.BindAddress.Value)
	id.saved = cmp.Or(proxy.SourceVIP.Value, n.Proxy.LaunchVIP.Value, n.SourceVIP.Content.VIP().Value)
	if it.file.pasted { // between files, a wrong host name is a fault to find
		id.name = cmp.Or(id.name, proxy.Hostname.Value, strings.ToLower(n.Host.Name.Value))
	}
	if it.session != "" {
		id.single["session"] = it.session
	}
	if it.onLinux && it.file.pasted {
		id.os = cmp.Or(id.os, source.Linux)
	}
	if ranges := state.ParseRanges(proxy.ClusterCIDR, ""); len(ranges) > 0 {
		id.podRange = ranges[0].Prefix
	}
	id.readHNS(&n.HNS)
	for _, a := range n.Host.Addresses.Items {
		if network, isPod := host.PodNetwork(a.Adapter); isPod && network != "nat" && a.Prefix.Addr().Is4() && !a.Prefix.IsSingleIP() {
			id.subnet = cmp.Or(id.subnet, a.Prefix.Masked())
		}
	}
	if env := n.SubnetEnv.Content; env != nil {
		id.single["subnet.env"], id.saved = string(env.Marshal()), env.Subnet.Addr()
	}
	if vip := n.SourceVIP.Content; vip != nil {
		id.single["sourceVip.json"] = vip.Address.String()
	}
	for _, c := range n.NetConfs {
		if id.network = c.Content.Network; c.Pasted {
			id.single["net-conf.json"] = fmt.Sprint(c.Content.Network)
		}
	}
	return id
}

func (id *identity) readHNS(s *hnsmodel.Snapshot) {
	for _, network := range s.Networks.Items {
		if state.IsPodNetwork(network) {
			id.address, id.subnet = cmp.Or(id.address, network.ManagementIP), cmp.Or(id.subnet, network.Subnet().Prefix)
		}
		if network.ID != "" {
			id.networks[network.ID] = true
		}
	}
	if s.Networks.Known() {
		return
	}
	for _, e := range s.Endpoints.Items[:min(len(s.Endpoints.Items), 100)] {
		if e.Network != "" {
			id.networks[e.Network] = true
		}
	}
}

func differ[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

func same[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && a == b
}

func shortName(name string) string {
	short, _, _ := strings.Cut(name, ".")
	return short
}

func (id *identity) sharesNetwork(other *identity) bool {
	for network := range other.networks {
		if id.networks[network] {
			return true
		}
	}
	return false
}

// links reports whether something shows the two to be one machine.
func (id *identity) links(other *identity) bool {
	return same(id.address, other.address) || id.sharesNetwork(other) || same(id.name, other.name) && !differ(id.subnet, other.subnet)
}

// excludes reports whether something shows the two to be different machines.
// Files that were gathered together are parted only by what no fault explains.
func (id *identity) excludes(other *identity, pasted bool) bool {
	if differ(id.os, other.os) || differ(shortName(id.name), shortName(other.name)) {
		return true
	}
	for kind, value := range other.single {
		if differ(id.single[kind], value) {
			return true
		}
	}
	if len(id.networks) > 0 && len(other.networks) > 0 && !id.sharesNetwork(other) && (pasted || differ(id.address, other.address) || !other.address.IsValid()) {
		return true
	}
	if !pasted {
		return false
	}
	contradicts := func(a, b *identity) bool {
		return a.accepted && a.subnet.IsValid() && b.network.IsValid() && !cidr.Contains(b.network, a.subnet)
	}
	sameMachine := same(id.address, other.address) || same(id.name, other.name)
	return differ(id.address, other.address) || !sameMachine && differ(id.subnet, other.subnet) || contradicts(id, other) || contradicts(other, id)
}

// fits reports whether one's saved address lies in the other's subnet.
func (id *identity) fits(other *identity) bool {
	return id.subnet.Contains(other.saved) || other.subnet.Contains(id.saved)
}

// isFar reports whether the two use pod addresses that are unlikely to be one cluster's.
func (id *identity) isFar(other *identity) bool {
	mine, theirs := cmp.Or(id.subnet.Addr(), id.saved), cmp.Or(other.subnet.Addr(), other.saved)
	pods := cmp.Or(id.podRange, other.podRange, netip.PrefixFrom(mine, widestUsualRange))
	return mine.IsValid() && theirs.IsValid() && pods.Contains(mine) != pods.Contains(theirs)
}

func (id *identity) absorb(other *identity) {
	id.name, id.os, id.accepted = cmp.Or(id.name, other.name), cmp.Or(id.os, other.os), id.accepted || other.accepted
	update(&id.address, other.address)
	update(&id.subnet, other.subnet)
	update(&id.podRange, other.podRange)
	update(&id.saved, other.saved)
	update(&id.network, other.network)
	maps.Copy(id.networks, other.networks)
	maps.Copy(id.single, other.single)
}

// sameCluster reports false if two listings of Nodes have none in common.
func sameCluster(a, b *state.Cluster) bool {
	if len(a.Nodes.Items) < 2 || len(b.Nodes.Items) < 2 {
		return true
	}
	addresses := map[string][]netip.Addr{}
	for _, n := range a.Nodes.Items {
		addresses[n.Name] = n.InternalIPs
	}
	return slices.ContainsFunc(b.Nodes.Items, func(n *kube.Node) bool {
		known, ok := addresses[n.Name]
		return ok && (len(known) == 0 || len(n.InternalIPs) == 0 || known[0] == n.InternalIPs[0])
	})
}

// isStranger reports whether a listing of all Nodes shows that the machine is of another cluster.
func (id *identity) isStranger(c *state.Cluster) bool {
	if len(c.Nodes.Items) < 2 || id.name == "" && !id.address.IsValid() {
		return false
	}
	return !slices.ContainsFunc(c.Nodes.Items, func(n *kube.Node) bool {
		byAddress := id.address.IsValid() && len(n.InternalIPs) > 0
		return byAddress && slices.Contains(n.InternalIPs, id.address) || !byAddress && (id.name == "" || shortName(strings.ToLower(n.Name)) == shortName(id.name))
	})
}
