package load

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/state"
)

const (
	// apart is how far two pasted logs may lie in time and still be compared. Time zones account for less.
	apart = 36 * time.Hour
	// commentsApart is the same for the dates of two comments, since an answer takes days.
	commentsApart = 14 * 24 * time.Hour
)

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
	var parts []*state.Node
	old := map[time.Duration][]*state.Node{}
	for i, it := range items {
		age := newest.Sub(times[i])
		if since := lastPosted.Sub(it.posted); !it.posted.IsZero() && since > commentsApart && (it.Time == 0 || age > apart) {
			age = since
		}
		if !it.file.pasted || age <= apart {
			parts = append(parts, it.Node)
			continue
		}
		// A failure that no later run replaced still stands.
		parts = append(parts, &state.Node{Name: it.Node.Name, OS: it.Node.OS, Family: it.Node.Family, Signals: it.Node.Signals})
		facts := *it.Node
		facts.Signals = nil
		epoch := epochOf(old, age)
		old[epoch] = append(old[epoch], &facts)
	}
	for _, epoch := range slices.Backward(slices.Sorted(maps.Keys(old))) {
		n := new(state.Node)
		mergeAll(n, old[epoch], mergeNode)
		earlier = append(earlier, &state.State{Nodes: []*state.Node{n}})
	}
	mergeAll(m.node, parts, mergeNode)
	return m.node, earlier
}

func epochOf(epochs map[time.Duration][]*state.Node, age time.Duration) time.Duration {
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
		// A start script goes on after HNS refuses its placeholder network.
		scriptWentOn := it.Time == 0 && it.file == last.file && it.Pos.Line < last.Pos.Line && last.Node.Flanneld.Ready.IsValid() &&
			len(it.Node.Signals) == 1 && it.Node.Signals[0].Kind == state.HNSCallFailed
		replaced = replaced || scriptWentOn
		// A restart that kept the lease leaves what was compared with the old run true.
		if replaced && it.Program == block.Flanneld && same(it.Node.Flanneld.Lease.Value, last.Node.Flanneld.Lease.Value) {
			it.Node.Signals, it.Node.Flanneld.Peers = nil, nil
			return false
		}
		return replaced
	})
}
