package load

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

const (
	// apart is how far two pasted logs may lie in time and still be compared. Time zones account for less.
	apart = 36 * time.Hour
	// commentsApart is the same for the dates of two comments, since an answer takes days.
	commentsApart = 14 * 24 * time.Hour
	// maxCandidates bounds the search for a block's machine, so that a huge paste takes linear time.
	maxCandidates = 64
)

// cluster is the blocks of one cluster: the user's own, or that of another voice in a thread.
type cluster struct {
	state.State
	voice    voice
	machines []*machine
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
				mergeCluster(&a.clusterOf(it).Cluster, it.Cluster)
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
		if c.voice == v && (it.Cluster == nil || !it.file.pasted || sameCluster(&c.Cluster, it.Cluster)) {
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
	m.items = slices.DeleteFunc(m.items, func(old *item) bool {
		return old.file == it.file && old.passage < it.passage && len(old.Node.Signals) == 0 && m.subnet.Contains(identify(old).saved)
	})
	m.saved = netip.Addr{}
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

// build merges the machine's blocks. Pasted ones from long before the latest are
// returned apart, so that they are compared only with each other.
func (m *machine) build() (current *state.Node, earlier []*state.State) {
	items := lastRuns(m.items)
	times, newest := itemTimes(items)
	var lastPosted time.Time
	for _, it := range items {
		if it.posted.After(lastPosted) {
			lastPosted = it.posted
		}
	}
	current = m.node
	old := map[time.Duration]*state.Node{}
	for i, it := range items {
		age := newest.Sub(times[i])
		if since := lastPosted.Sub(it.posted); !it.posted.IsZero() && since > commentsApart && (it.Time == 0 || age > apart) {
			age = since
		}
		if !it.file.pasted || age <= apart {
			mergeNode(current, it.Node)
			continue
		}
		// A failure that no later run replaced still stands.
		current.Signals, current.OS = mergeSignals(current.Signals, it.Node.Signals), cmp.Or(current.OS, it.Node.OS)
		current.Family, current.Name = cmp.Or(current.Family, it.Node.Family), cmp.Or(current.Name, it.Node.Name)
		facts := *it.Node
		facts.Signals = nil
		epoch := epochOf(old, age)
		if old[epoch] == nil {
			old[epoch] = new(state.Node)
			earlier = append(earlier, &state.State{Nodes: []*state.Node{old[epoch]}})
		}
		mergeNode(old[epoch], &facts)
	}
	return current, earlier
}

func epochOf(epochs map[time.Duration]*state.Node, age time.Duration) time.Duration {
	best := age
	for epoch := range epochs {
		if (epoch-age).Abs() <= apart && (best == age || epoch < best) {
			best = epoch
		}
	}
	return best
}

// itemTimes gives each item its own time, or that of the nearest timed item of its file.
func itemTimes(items []*item) (times []state.LogTime, newest state.LogTime) {
	times = make([]state.LogTime, len(items))
	for i, it := range items {
		if it.Time != 0 && (newest == 0 || it.Time.Sub(newest) > 0) {
			newest = it.Time
		}
		times[i] = it.Time
		nearest := math.MaxInt
		for _, other := range items[max(i-maxCandidates, 0):min(i+maxCandidates, len(items))] {
			distance := 2 * max(other.passage-it.passage, it.passage-other.passage)
			if other.passage > it.passage {
				distance++ // people more often add to what they said than lead up to it
			}
			if it.Time == 0 && other.Time != 0 && other.file == it.file && distance < nearest {
				times[i], nearest = other.Time, distance
			}
		}
	}
	return times, newest
}

// lastRuns drops each program's runs that a later start replaced.
func lastRuns(items []*item) []*item {
	latest := map[block.Program]*item{}
	for _, it := range items {
		last := latest[it.Program]
		if it.Program != "" && it.Started && (last == nil || it.Time.Sub(last.Time) >= 0) {
			latest[it.Program] = it
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		last := latest[it.Program]
		if last == nil || last == it {
			return false
		}
		// Without times, the order in one file decides. With equal ones, the two are pieces of one run.
		untimed := it.Time == 0 || last.Time == 0
		replaced := last.Time.Sub(it.Time) > time.Minute || it.Started && last.Time.Sub(it.Time) > 0 && it.file == last.file ||
			untimed && it.file == last.file && it.Pos.Line < last.Pos.Line && len(it.Node.Signals) > 0 && it.Started
		// A restart that kept the lease leaves what was compared with the old run true.
		if replaced && it.Program == block.Flanneld && same(it.Node.Flanneld.Lease.Value, last.Node.Flanneld.Lease.Value) {
			it.Node.Signals, it.Node.Flanneld.Peers = nil, nil
			return false
		}
		return replaced
	})
}
