package assemble

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// oneVisit is how far apart the bundles of several nodes may be collected and still be checked together.
const oneVisit = time.Hour

// bundle is a capture that a manifest or an option dates.
type bundle struct {
	name  string
	time  time.Time
	nodes []*kube.Node
	// looks are by machine; the cluster's is under nil.
	looks map[*machine]*look
}

// look is what a bundle shows of one machine, or of the cluster.
type look struct {
	items []*item
	// slots leaves out logs, which a look at the cluster also takes of its nodes.
	slots []slotKey
	// newer is the bundle that replaces this look, or nil.
	newer *bundle
}

// newestOfDated sets aside each look that a newer bundle repeats. A machine that only an
// old bundle shows cannot be compared with the newer cluster, so it is returned apart.
func (a *assembler) newestOfDated(items []*item) (kept []*item, apart []capture) {
	bundles := groupBundles(items)
	if len(bundles) < 2 {
		return items, nil
	}
	findNewer(bundles)
	dropped := map[*item]bool{}
	for _, b := range bundles {
		aside, late := a.judge(b)
		for _, it := range slices.Concat(aside, late) {
			dropped[it] = true
		}
		if len(late) > 0 {
			slices.SortStableFunc(late, byWeight)
			apart = append(apart, capture{name: b.name, items: late})
		}
	}
	return slices.DeleteFunc(items, func(it *item) bool { return dropped[it] }), apart
}

// groupBundles returns the bundles, the newest first.
func groupBundles(items []*item) (bundles []*bundle) {
	byFolder := map[string]*bundle{}
	for _, it := range items {
		f := it.file
		if f.Bundle == "" || f.Captured.IsZero() {
			continue
		}
		b := byFolder[f.Bundle]
		if b == nil {
			b = &bundle{name: f.NameOf(f.Bundle), time: f.Captured, looks: map[*machine]*look{}}
			byFolder[f.Bundle] = b
			bundles = append(bundles, b)
		}
		b.add(it)
	}
	slices.SortStableFunc(bundles, func(a, b *bundle) int { return cmp.Or(b.time.Compare(a.time), strings.Compare(a.name, b.name)) })
	return bundles
}

func (b *bundle) add(it *item) {
	if it.file.Captured.Before(b.time) {
		b.time = it.file.Captured
	}
	if it.Cluster != nil && len(it.Cluster.Nodes.Items) > len(b.nodes) {
		b.nodes = it.Cluster.Nodes.Items
	}
	if b.looks[it.machine] == nil {
		b.looks[it.machine] = new(look)
	}
	l := b.looks[it.machine]
	l.items = append(l.items, it)
	for key := range it.holdings() {
		if !key.slot.isLog {
			l.slots = append(l.slots, key)
		}
	}
}

// findNewer gives each look the newest bundle of the same cluster that fills one of its slots too.
func findNewer(bundles []*bundle) {
	filledBy := map[slotKey][]*bundle{}
	seenBy := map[*machine][]*bundle{}
	for _, b := range bundles {
		replaces := map[*bundle]bool{}
		replacing := func(candidates []*bundle, margin time.Duration) *bundle {
			for _, other := range candidates {
				if _, known := replaces[other]; !known {
					replaces[other] = shareANode(other.nodes, b.nodes)
				}
				if replaces[other] && other.time.Sub(b.time) > margin {
					return other
				}
			}
			return nil
		}
		for m, l := range b.looks {
			for _, key := range l.slots {
				l.newer = cmp.Or(l.newer, replacing(filledBy[key], 0))
			}
			if len(l.slots) == 0 { // logs go well with a look at their node from the same visit
				l.newer = replacing(seenBy[m], oneVisit)
			}
			if l.newer != nil || len(l.slots) == 0 || len(seenBy[m]) >= maxCandidates {
				continue
			}
			seenBy[m] = append(seenBy[m], b)
			for _, key := range l.slots {
				filledBy[key] = append(filledBy[key], b)
			}
		}
	}
}

// shareANode reports false if two listings of Nodes have no name in common.
func shareANode(a, b []*kube.Node) bool {
	return len(a) == 0 || len(b) == 0 || nodeLists.countShared(nodeLists.indexOf(a), b) > 0
}

// judge returns the bundle's items that are set aside, and those that must be checked by themselves.
func (a *assembler) judge(b *bundle) (aside, late []*item) {
	var newerCluster *bundle
	if cluster := b.looks[nil]; cluster != nil {
		newerCluster = cluster.newer
	}
	newerMachine, hasOwnMachine := b.newerThanItsMachines()
	newer := cmp.Or(newerMachine, newerCluster)
	pos, when := source.Pos{File: b.name}, b.time.UTC().Format("2006-01-02 15:04 UTC")
	if newer != nil && !hasOwnMachine {
		a.notice(state.SetAside, pos, "captured on %s; %s is newer", when, newer.name)
		for _, l := range b.looks {
			aside = append(aside, l.items...)
		}
		return aside, nil
	}
	isLate := newerCluster != nil && newerCluster.time.Sub(b.time) > oneVisit
	for _, l := range b.looks {
		switch {
		case l.newer != nil, len(l.slots) == 0 && newerCluster != nil:
			aside = append(aside, l.items...)
		case isLate:
			late = append(late, l.items...)
		}
	}
	switch {
	case isLate:
		a.notice(state.SplitOff, pos, "captured on %s, long before %s, so its nodes are checked without the cluster", when, newerCluster.name)
	case newer != nil:
		a.notice(state.SetAside, pos, "captured on %s; only what the newer %s also shows", when, newer.name)
	}
	return aside, late
}

// newerThanItsMachines returns the newest bundle that replaces one of b's machines, and whether none replaces another.
func (b *bundle) newerThanItsMachines() (newer *bundle, hasOwnMachine bool) {
	for m, l := range b.looks {
		switch {
		case m == nil || len(l.slots) == 0:
		case l.newer == nil:
			hasOwnMachine = true
		case newer == nil || cmp.Or(l.newer.time.Compare(newer.time), strings.Compare(newer.name, l.newer.name)) > 0:
			newer = l.newer
		}
	}
	return newer, hasOwnMachine
}
