package logscan

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/redact"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

const (
	// running is the stage after every start-up line.
	running    = 100
	maxSignals = 200
	maxTracked = 20_000 // peers, leases or Services of one run
)

// run is what one program logged since its last start.
type run struct {
	block.Block
	stage   int
	process string
	signals []*sighting

	leases     []leaseLine
	everPeer   map[netip.Prefix]bool
	peerAt     map[netip.Addr]int
	configured bool // flanneld has printed its backend's settings
	missed     string
	serviceAt  map[string]int
}

// leaseLine is a podCIDR that flanneld printed, which may be any node's.
type leaseLine struct {
	source.Fact[netip.Prefix]
	whileRegistering bool
}

// sighting is a signal and the last line that gave it.
type sighting struct {
	state.Signal
	line    []byte
	process string
}

// follows reports whether r is a later run of the same program on the same machine.
func (r *run) follows(earlier *run) bool {
	a, b := earlier.Node, r.Node
	differ := a != nil && b != nil && (a.Name != "" && b.Name != "" && a.Name != b.Name || a.OS != "" && b.OS != "" && a.OS != b.OS)
	// People paste excerpts in any order, so times count for more than places.
	inOrder := r.Time.Sub(earlier.Time) >= 0 && (r.Time != 0 || earlier.Time == 0)
	return earlier.Program == r.Program && !differ && inOrder
}

var pluginType = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`plugin type="([\w.-]+)"`) })

func (p *parsed) readFailure() {
	if p.row.signal == "" {
		return
	}
	detail := strings.TrimSpace(p.get("detail"))
	if strings.Count(detail, `"`)%2 == 1 {
		detail = strings.TrimSuffix(detail, `"`) // it ends a structured log's value
	}
	p.failure = state.Signal{
		Kind: p.row.signal, Name: p.get("name"), Detail: redact.Shorten(redact.Line(detail), 200),
		Addr: p.addr(), Prefix: p.prefix("prefix"), Range: p.prefix("range"),
	}
	p.failure.Code, _ = hnsmodel.FindCode(p.text)
	for _, known := range englishCodes {
		if p.failure.Code == 0 && strings.Contains(p.text, known.text) {
			p.failure.Code = known.code
		}
	}
	if p.row.program == block.Runtime {
		if m := pluginType().FindStringSubmatch(p.text); m != nil {
			p.failure.Plugin = strings.TrimSuffix(m[1], ".exe")
		} else if p.row.signal == state.NetworkNotFound {
			p.failure.Plugin = "unknown"
		}
	}
}

func (r *run) sight(m match, line, process []byte) {
	f := m.failure
	var seen *sighting
	for _, s := range r.signals {
		if s.Kind == f.Kind && s.Code == f.Code && s.Addr == f.Addr && s.Name == f.Name && s.Plugin == f.Plugin && s.Prefix == f.Prefix {
			seen = s
			break
		}
	}
	if seen == nil {
		// A flood of one kind must not keep out a failure of another.
		if len(r.signals) >= maxSignals && r.hasSignal(f.Kind) {
			return
		}
		seen = &sighting{Signal: f, process: string(process)}
		r.signals = append(r.signals, seen)
	}
	seen.Count++
	seen.Pos, seen.Time, seen.line = m.pos, m.time, append(seen.line[:0], line[:min(len(line), maxMessage)]...)
}

func (r *run) hasSignal(kind state.SignalKind) bool { return r.signal(kind) != nil }

// signal returns the latest sighting of a kind, or nil.
func (r *run) signal(kind state.SignalKind) *sighting {
	for i := len(r.signals) - 1; i >= 0; i-- {
		if r.signals[i].Kind == kind {
			return r.signals[i]
		}
	}
	return nil
}

func (r *run) finish() *block.Block {
	var signals []state.Signal
	for _, s := range r.signals {
		s.Text = redact.Shorten(redact.Line(strings.Join(strings.Fields(string(s.line)), " ")), 600)
		signals = append(signals, s.Signal)
	}
	if r.Program == block.Controller {
		r.OnCluster().Signals = signals
		return &r.Block
	}
	n := r.OnNode()
	n.Signals = signals
	if r.Program == block.Proxy && n.OS == source.Linux {
		n.Signals = nil // the rows for kube-proxy describe its Windows mode
	}
	switch {
	case r.Program == block.Flanneld && (r.stage != 0 || slices.ContainsFunc(signals, fromFlanneld)):
		n.Flanneld.Log = r.Pos
		r.inferLease()
	case r.Program == block.Proxy:
		n.Proxy.Log = r.Pos
	}
	return &r.Block
}

// fromFlanneld tells flanneld's own failures from those of the scripts that run before it.
func fromFlanneld(s state.Signal) bool {
	return s.Kind != state.ScriptFailed && s.Kind != state.HNSCallFailed && s.Kind != state.AdapterNotFound
}

// printedEveryPeer reports whether each announced peer has its podCIDR line, as in a log that nobody cut.
func (r *run) printedEveryPeer() bool {
	printed := map[netip.Prefix]bool{}
	for _, l := range r.leases {
		if r.everPeer[l.Value] {
			printed[l.Value] = true
		}
	}
	return len(printed) == len(r.everPeer)
}

// inferLease picks the node's own podCIDR from all that flanneld printed: the
// one that it never announces as a peer's, and that it repeats while registering.
func (r *run) inferLease() {
	f := &r.Node.Flanneld
	f.Peers = withoutRemoved(f.Peers)
	for _, strict := range []bool{true, false} {
		if f.Lease.Known() || !strict && (len(r.everPeer) == 0 || !r.Started || !r.printedEveryPeer()) {
			return
		}
		var own source.Fact[netip.Prefix]
		ambiguous := false
		for _, l := range r.leases {
			if !r.everPeer[l.Value] && (l.whileRegistering || !strict) {
				ambiguous, own = ambiguous || own.Known() && own.Value != l.Value, l.Fact
			}
		}
		if !ambiguous {
			f.Lease = own
		}
	}
}
