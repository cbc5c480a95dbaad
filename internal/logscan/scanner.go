// Package logscan turns the lines of a log into facts and failure signals. It
// keeps only each program's last run, so its memory does not grow with the log.
package logscan

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

const (
	// maxMessage is how much of a message is read.
	maxMessage = 4 << 10
	maxCached  = 4 << 10
	maxRuns    = 1 << 10
	// quiet is how long a program that retries must go on without a failure for it to be over.
	quiet = 10 * time.Minute
)

// Scanner reads the log lines of one file.
type Scanner struct {
	file       string
	runs       map[block.Program]*run
	done       []*run
	flags      flagLines
	cache      map[string]*parsed // a program that is stuck says the same again and again
	candidates []int
	// process and lastStamp are those of the latest line with a header.
	process, lastStamp []byte
	lastSeen           map[string]state.LogTime
	// errorLine is the latest line that showed a PowerShell error to be under way.
	errorLine int
}

// New returns a Scanner for the named file.
func New(file string) *Scanner {
	return &Scanner{file: file, runs: map[block.Program]*run{}, cache: map[string]*parsed{}, lastSeen: map[string]state.LogTime{}}
}

// Record reads a line that begins with a header.
func (s *Scanner) Record(number int, line []byte, h Header) {
	if !bytes.Equal(h.process, s.process) {
		s.noteProcess()
		s.process = append(s.process[:0], h.process...)
	}
	s.lastStamp = append(s.lastStamp[:0], h.stamp...)
	message := line[min(h.Length, len(line)):]
	if flag, ok := bytes.CutPrefix(message, []byte("FLAG: --")); ok {
		s.flagLine(string(flag), source.Pos{File: s.file, Line: number}, h)
		return
	}
	s.endFlags()
	if p := s.find(message); p != nil {
		s.apply(p, number, line, h)
	}
}

func (s *Scanner) noteProcess() {
	if len(s.lastSeen) < maxRuns {
		s.lastSeen[string(s.process)] = readTime(s.lastStamp)
	}
}

// Message reads a text that is known to be a program's, such as an Event's.
func (s *Scanner) Message(number int, text string, at time.Time) {
	if p := s.find([]byte(text)); p != nil {
		var h Header
		if !at.IsZero() {
			h.stamp = []byte(at.Format(time.DateTime))
		}
		s.apply(p, number, []byte(text), h)
	}
}

func (s *Scanner) find(message []byte) *parsed {
	message = message[:min(len(message), maxMessage)]
	if s.candidates = anchors().candidates(s.candidates[:0], message); len(s.candidates) == 0 {
		return nil
	}
	if first := s.candidates[0]; len(s.candidates) == 1 && rows[first].expr == "" {
		return anchors().plain[first]
	}
	p, known := s.cache[string(message)]
	if !known {
		if len(s.cache) >= maxCached {
			clear(s.cache)
		}
		p = anchors().parse(s.candidates, message)
		s.cache[string(message)] = p
	}
	return p
}

func (s *Scanner) apply(p *parsed, number int, line []byte, h Header) {
	m := match{parsed: p, pos: source.Pos{File: s.file, Line: number}, time: readTime(h.stamp)}
	program := p.row.program
	if p.row.signal == state.ScriptFailed && strings.Contains(strings.ToLower(p.failure.Detail), "proxy") {
		program = block.Proxy
	}
	r := s.run(program, p.row.stage, m, h.process)
	if bytes.Contains(h.source, []byte("_windows.go")) {
		onWindows(r, m)
	} else if isLinux(h) && (program == block.Proxy || program == block.Flanneld) && r.OnNode().OS == "" {
		onLinux(r, m)
	}
	if len(p.row.clears) > 0 {
		r.signals = slices.DeleteFunc(r.signals, func(s *sighting) bool { return slices.Contains(p.row.clears, s.Kind) })
	}
	if p.row.signal != "" {
		r.sight(m, line, h.process)
	}
	if p.row.fact != nil {
		p.row.fact(r, m)
	}
}

// isLinux knows a container's first process, which Windows never has, and kube-proxy's Linux sources.
func isLinux(h Header) bool {
	return string(h.process) == "1" || bytes.HasPrefix(h.source, []byte("server_others.go")) || bytes.HasPrefix(h.source, []byte("server_linux.go"))
}

// Rank says how much a message tells: 0 if nothing, and more for a more
// specific row or an error code. It decides how a wrapped line is joined.
func (s *Scanner) Rank(message []byte) (rank int) {
	if p := s.find(message); p != nil && p.failure.Code != 0 {
		rank = 2*(len(rows)-p.index) + 1
	} else if p != nil {
		rank = 2 * (len(rows) - p.index)
	}
	// A wrong join could hide that the rest is only about a clean-up.
	if slices.ContainsFunc(cleanUps, func(cleanUp string) bool { return bytes.Contains(message, []byte(cleanUp)) }) {
		rank += 2 * (len(rows) + 1)
	}
	return rank
}

// run returns the run that a line belongs to, and begins one if the program has started again.
func (s *Scanner) run(program block.Program, stage int, m match, process []byte) *run {
	r := s.runs[program]
	// kubelet and the runtime share their patterns, so their process IDs say nothing.
	restarted := r != nil && program != block.Runtime && len(process) > 0 && r.process != "" && r.process != string(process)
	if r == nil || restarted || stage != 0 && stage <= r.stage {
		if r != nil {
			s.done = append(slices.DeleteFunc(s.done, r.follows), r)
			s.done = s.done[max(len(s.done)-maxRuns, 0):]
		}
		r = &run{Block: block.Block{Kind: block.Kind(program), Pos: m.pos, Program: program, Started: stage != 0 || restarted}}
		s.runs[program] = r
	}
	switch {
	case stage != 0:
		r.stage, r.Started = stage, true
	case len(process) > 0:
		r.stage = running
	}
	if r.process == "" {
		r.process = string(process)
	}
	if m.time != 0 {
		r.Time = m.time
	}
	return r
}

// Flush returns the runs read since the last call, and forgets them.
func (s *Scanner) Flush() (blocks []*block.Block) {
	s.endFlags()
	if len(s.runs) == 0 {
		return nil
	}
	s.noteProcess()
	for _, r := range s.runs {
		s.done = append(slices.DeleteFunc(s.done, r.follows), r)
	}
	slices.SortFunc(s.done, func(a, b *run) int { return a.Pos.Line - b.Pos.Line })
	for _, r := range s.done {
		r.signals = slices.DeleteFunc(r.signals, func(seen *sighting) bool {
			return slices.Contains(retried, seen.Kind) && s.lastSeen[seen.process].Sub(seen.Time) > quiet
		})
		blocks = append(blocks, r.finish())
	}
	clear(s.runs)
	clear(s.lastSeen)
	s.done, s.lastStamp = nil, nil
	return blocks
}
