package load

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// maxCandidates bounds the search for a block's machine, so that a huge paste takes linear time.
const maxCandidates = 64

// cluster is the blocks of one cluster: the user's own, or that of another voice in a thread.
type cluster struct {
	state.State
	voice    voice
	machines []*machine
	parts    []*state.Cluster
	// listing is the first part with several Nodes, by which the cluster is known.
	listing *state.Cluster
}

func (c *cluster) add(part *state.Cluster) {
	if c.parts = append(c.parts, part); c.listing == nil && len(part.Nodes.Items) > 1 {
		c.listing = part
	}
}

// machine is the blocks of one node.
type machine struct {
	identity
	items []*item
	// node holds what the paths alone say.
	node *state.Node
}

type assembler struct {
	// clusters begins with the main one.
	clusters []*cluster
	named    map[string]*machine
}

// assemble decides which blocks belong together, and merges them.
func assemble(sources []*loaded) *state.State {
	a := &assembler{clusters: []*cluster{{}}, named: map[string]*machine{}}
	var loose []*item
	for _, l := range sources {
		for _, it := range a.readLayout(l) {
			if it.Cluster != nil {
				a.clusterOf(it).add(it.Cluster)
			}
			if it.Node != nil && it.file.node != "" {
				m := a.machineNamed(it.file.node)
				m.items = append(m.items, it)
			} else if it.Node != nil {
				loose = append(loose, it)
			}
		}
	}
	for _, it := range loose {
		a.place(it)
	}
	a.stampCaptures(sources)
	main := &a.clusters[0].State
	var others []*state.State
	for _, c := range a.clusters {
		mergeAll(&c.Cluster, c.parts, mergeCluster)
		c.nameByDescription()
		for _, m := range c.machines {
			current, earlier := m.build()
			if others = append(others, earlier...); m.isPasted() && m.isStranger(&c.Cluster) {
				others = append(others, &state.State{Nodes: []*state.Node{current}})
			} else {
				c.Nodes = append(c.Nodes, current)
			}
		}
		if &c.State != main {
			others = append(others, &c.State)
		}
	}
	main.Others = others
	return main
}

func (a *assembler) machineNamed(name string) *machine {
	key := strings.ToLower(name)
	if a.named[key] == nil {
		a.named[key] = newMachine()
		a.named[key].name, a.named[key].node.Name = key, name
		a.clusters[0].machines = append(a.clusters[0].machines, a.named[key])
	}
	return a.named[key]
}

func newMachine() *machine {
	return &machine{identity: identify(&item{Block: &block.Block{Node: new(state.Node)}, file: new(file)}), node: new(state.Node)}
}

// clusterOf returns the cluster of an item's voice. The first voice of a thread is taken to be the user's.
func (a *assembler) clusterOf(it *item) *cluster {
	v := it.voice
	if !it.file.pasted || v == it.file.items[0].voice {
		v = voice{}
	}
	for _, c := range a.clusters[:min(len(a.clusters), maxCandidates)] {
		if c.voice == v && (it.Cluster == nil || !it.file.pasted || c.listing == nil || sameCluster(c.listing, it.Cluster)) {
			return c
		}
	}
	a.clusters = append(a.clusters, &cluster{voice: v})
	return a.clusters[len(a.clusters)-1]
}

// place adds a block to the machine that something links it to, or else to the
// latest one of its voice that nothing sets it apart from.
func (a *assembler) place(it *item) {
	id, pasted := identify(it), it.file.pasted
	home := a.clusterOf(it)
	found := a.named[id.name]
	for _, c := range a.clusters[:min(len(a.clusters), maxCandidates)] {
		otherAuthor := differ(c.voice.author, home.voice.author)
		for _, m := range c.machines[max(len(c.machines)-maxCandidates, 0):] {
			linked := m.links(&id) && (c == home || same(m.address, id.address))
			if found == nil && !otherAuthor && linked && !m.excludes(&id, pasted) {
				found = m
			}
		}
	}
	if found == nil {
		found = a.unlinked(home, it, &id)
	}
	if pasted {
		found.forgetOldLease(it, &id)
	}
	found.absorb(&id)
	found.items = append(found.items, it)
}

// unlinked returns the machine for a block that names none: of those that nothing
// sets it apart from, one that it agrees with, or else the latest, or else a new one.
func (a *assembler) unlinked(home *cluster, it *item, id *identity) *machine {
	pasted, best := it.file.pasted, -1
	for i := len(home.machines) - 1; i >= max(len(home.machines)-maxCandidates, 0); i-- {
		m := home.machines[i]
		if len(m.items) == 0 || a.named[m.name] == m || m.excludes(id, pasted) {
			continue
		}
		last := m.items[len(m.items)-1]
		near := !pasted || last.aside == it.aside && (last.file == it.file && last.passage == it.passage || !m.isFar(id))
		if near && (best < 0 || m.fits(id) && !home.machines[best].fits(id)) {
			best = i
		}
	}
	found := newMachine()
	if best >= 0 {
		found = home.machines[best]
		home.machines = slices.Delete(home.machines, best, best+1)
	}
	home.machines = append(home.machines, found)
	return found
}

// forgetOldLease drops the saved addresses that were right when they were pasted,
// once a later passage shows another subnet. Nothing says that they are still on the disk.
func (m *machine) forgetOldLease(it *item, id *identity) {
	if !differ(m.subnet, id.subnet) || !m.subnet.Contains(m.saved) {
		return
	}
	from := max(len(m.items)-maxCandidates, 0)
	recent := slices.DeleteFunc(m.items[from:], func(old *item) bool {
		return old.file == it.file && old.passage < it.passage && len(old.Node.Signals) == 0 && m.subnet.Contains(identify(old).saved)
	})
	m.items, m.saved = m.items[:from+len(recent)], netip.Addr{}
	delete(m.single, "sourceVip.json")
	delete(m.single, "subnet.env")
}

// nameByDescription gives a paste's one Windows machine, if it shows no name, address
// or subnet of its own, the name of the one Windows Node that the paste describes in full.
func (c *cluster) nameByDescription() {
	nodes := slices.DeleteFunc(slices.Clone(c.Cluster.Nodes.Items), func(n *kube.Node) bool { return n.OS == source.Linux })
	if len(c.machines) != 1 || len(nodes) != 1 || nodes[0].Partial || nodes[0].OS != source.Windows {
		return
	}
	m := c.machines[0]
	if len(m.items) == 0 || m.name != "" || m.address.IsValid() || m.subnet.IsValid() || m.os != source.Windows && m.single["sourceVip.json"] == "" {
		return
	}
	pods := netip.PrefixFrom(nodes[0].PodCIDR().Addr(), widestUsualRange)
	if first := m.items[0]; first.file.name == nodes[0].Pos.File && first.aside == 0 && pods.Contains(m.saved) {
		first.Node.Name = nodes[0].Name
	}
}

func (m *machine) isPasted() bool {
	return len(m.items) > 0 && m.node.Name == "" && !slices.ContainsFunc(m.items, func(it *item) bool { return !it.file.pasted })
}
