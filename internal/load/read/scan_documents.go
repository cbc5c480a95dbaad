package read

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/console"
	"github.com/hnskit/hnskit/internal/jsonread"
	"github.com/hnskit/hnskit/internal/load/walk"
	"github.com/hnskit/hnskit/internal/logscan"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

const (
	// streamAfter is the size from which a document is streamed instead of held.
	streamAfter = 32 << 10
	// maxWrapped bounds a document whose lines each carry a prefix, and so must be held.
	maxWrapped = 64 << 20
)

// config is a configuration file found among other text. How it is judged
// depends on whether it turns out to be all that the file holds.
type config struct {
	item   *Item
	role   walk.Role
	text   []byte
	prompt prompt
}

// failure is a document of a known kind that could not be read in full.
type failure struct {
	kind block.Kind
	err  error
}

// brackets follows the nesting of JSON across lines.
type brackets struct {
	depth    int
	inString bool
	escaped  bool
}

// feed returns how much of the line belongs to the JSON.
func (b *brackets) feed(line []byte) int {
	for i, c := range line {
		switch {
		case b.escaped:
			b.escaped = false
		case b.inString:
			b.inString, b.escaped = c != '"', c == '\\'
		case c == '"':
			b.inString = true
		case c == '{' || c == '[':
			b.depth++
		case c == '}' || c == ']':
			if b.depth--; b.depth == 0 && !bytes.ContainsAny(line[i+1:], "{,") {
				return i + 1
			}
		}
	}
	return len(line)
}

// endsJSON reports whether a line at the margin cannot be part of indented JSON.
func endsJSON(line []byte) bool {
	return !bytes.ContainsAny(line[:1], `{}[]",`) || line[0] == '[' && !jsonread.Opens(line)
}

func (s *scanner) isBoundary(line []byte) bool {
	trimmed := bytes.TrimLeft(line, " \t")
	if len(trimmed) == 0 || bytes.ContainsAny(trimmed[:1], `"{}]`) {
		return false
	}
	_, isPrompt := readPrompt(trimmed)
	return isPrompt || bytes.HasPrefix(trimmed, []byte("```"))
}

// gatherJSON holds the value that begins with first, and any run of values after
// it. more is the rest of a large one, which the caller must read to its end.
func (s *scanner) gatherJSON(first []byte) (text []byte, more io.Reader) {
	var nesting brackets
	l, owed := s.lines, 0
	for line := first; ; line = l.text {
		if l.long {
			return append(text, line...), l.rest(endsJSON)
		}
		if owed > 0 {
			line = bytes.TrimLeft(line, " ")
		}
		line = bytes.TrimRight(line, " ")
		text = append(text, line[:nesting.feed(line)]...)
		s.thread.inFence = s.thread.inFence && !bytes.HasSuffix(line, []byte("```"))
		// A console wraps inside strings, numbers and words; the line break is made up for after them.
		inWord := nesting.depth > 0 && len(line) >= narrowest && bytes.Contains(line, []byte(`,"`)) && !bytes.ContainsAny(line[len(line)-1:], `"{}[],:`)
		if owed++; !nesting.inString && !inWord || owed > 50 {
			text, owed, nesting.inString = append(text, bytes.Repeat([]byte("\n"), owed)...), 0, false
		}
		if len(text) > streamAfter && !l.wrapped && owed == 0 {
			return text, l.rest(endsJSON)
		}
		if len(text) > maxWrapped || !l.next() {
			return text, nil
		}
		trimmed := bytes.TrimSpace(l.text)
		runGoesOn := (len(trimmed) == 0 || trimmed[0] == '{' && jsonread.Opens(trimmed)) && nesting.depth == 0 && classify(text) == hnsDump
		if nesting.depth <= 0 && !runGoesOn || s.isBoundary(l.text) || nesting.depth > 0 && !nesting.inString && !bytes.HasPrefix(trimmed, []byte(`"`)) && s.isProse(string(trimmed)) {
			l.unread()
			return text, nil
		}
	}
}

func (s *scanner) readJSON(first []byte) {
	caption := s.caption()
	s.readPending()
	line := s.lines.number
	text, more := s.gatherJSON(first)
	content := classify(text)
	switch listed := s.prompt.listsHNS(); {
	case content != walk.Anything:
	case s.prompt.shows("sourcevip.json"):
		content = walk.SourceVIP
	case isEmptyList(text) && (listed != walk.Anything || isHNS(s.Role)):
		s.emit(emptyHNS(max(listed, s.Role), source.Pos{File: s.Name, Line: line}))
		return
	default:
		content = s.Role
	}
	s.printed = true
	all := io.Reader(bytes.NewReader(text))
	if more != nil {
		all = io.MultiReader(bytes.NewReader(text), more)
		defer io.Copy(io.Discard, more) //nolint:errcheck // the lines remember a read error
	}
	switch {
	case isHNS(content):
		b, err := s.readHNS(all, line)
		if it := s.document(b, err); text[0] == '{' && s.prompt.command == "" {
			s.unproven = append(s.unproven, it) // in a paste, a lone object may be one of many
			if !s.Role.ListsHNS() && countHNS(&b.Node.HNS) == 1 {
				it.Incomplete() // as it may in a file whose name promises no list
			}
		}
	case content == walk.Objects:
		s.objects(all, line)
	case content == walk.Anything || more != nil:
	case content == walk.NetConf && strings.HasPrefix(caption, "net-conf.json:") && caption != "net-conf.json:":
		// Part of a ConfigMap: "kubectl describe" underlines the key, and a manifest has a block sign.
		conf, _ := flannelcfg.ParseNetConf(s.Name, text, source.FromLine(line))
		b := &block.Block{Kind: block.Objects, Pos: conf.Pos(), Cluster: new(state.Cluster)}
		if !conf.Partial() {
			b.Cluster.Flannel = []*kube.FlannelConfig{{Meta: kube.Meta{Pos: b.Pos}, NetConf: conf, Manifest: strings.Contains(caption, "|")}}
		}
		s.emit(b)
	default:
		it := s.emit(s.readConfig(content, text, true, source.FromLine(line)))
		s.configs = append(s.configs, config{item: it, role: content, text: text, prompt: s.prompt})
		// A cut can close the value early, and leave its inner objects to follow.
		s.prompt.filtered = s.prompt.filtered || bytes.Contains(text, []byte("..."))
	}
}

func countHNS(s *hnsmodel.Snapshot) int {
	return len(s.Networks.Items) + len(s.Endpoints.Items) + len(s.LoadBalancers.Items) + len(s.Namespaces.Items)
}

// caption returns the last two lines before a document, joined.
func (s *scanner) caption() string {
	var last []string
	for _, line := range s.pending[max(len(s.pending)-2, 0):] {
		if text := strings.TrimSpace(line.Text); strings.HasPrefix(text, "net-conf.json:") || len(last) > 0 {
			last = append(last, text)
		}
	}
	return strings.Join(last, "")
}

func (s *scanner) document(b *block.Block, err error) *Item {
	if err != nil {
		s.failures = append(s.failures, failure{b.Kind, err})
	}
	return s.emit(b)
}

func (s *scanner) objects(r io.Reader, line int) {
	blocks, err := s.readObjects(r, line)
	for _, b := range blocks {
		s.document(b, err)
		err = nil
	}
}

func opensYAML(line []byte) bool {
	key, _, ok := bytes.Cut(line[:min(len(line), 12)], []byte(":"))
	return ok && (bytes.EqualFold(key, []byte("apiVersion")) || bytes.EqualFold(key, []byte("kind")) && !bytes.HasPrefix(line[len(key):], []byte(":  ")))
}

// endsYAML reports whether a line at the document's margin cannot belong to it.
func endsYAML(line []byte) bool {
	end := bytes.IndexAny(line, ": \r\n")
	isKey := end > 0 && line[end] == ':' && (end+1 == len(line) || line[end+1] <= ' ') && !bytes.ContainsAny(line[:end], "`*>")
	return !isKey && line[0] != '#' && !bytes.HasPrefix(line, []byte("- ")) && !bytes.HasPrefix(line, []byte("---"))
}

func (s *scanner) readYAML(first []byte) {
	margin, line, l := console.Indent(string(first)), s.lines.number, s.lines
	// Keys may come before apiVersion and kind.
	var text []byte
	before := len(s.pending)
	for i := before - 1; i >= 0 && strings.TrimSpace(s.pending[i].Text) != "" && s.pending[i].Number == line-(len(s.pending)-i); i-- {
		if indent := console.Indent(s.pending[i].Text); indent < margin || indent == margin && endsYAML([]byte(s.pending[i].Text[margin:])) {
			break
		} else if indent == margin {
			before = i
		}
	}
	for _, earlier := range s.pending[before:] {
		text = append(append(text, earlier.Text[margin:]...), '\n')
	}
	line, s.pending = line-len(s.pending[before:]), s.pending[:before]
	s.readPending()
	all := io.Reader(nil)
	for next := first; all == nil; next = l.text {
		text = append(append(text, next[min(margin, len(next)):]...), '\n')
		if len(text) > streamAfter && margin == 0 && !l.wrapped && !l.long {
			more := l.rest(endsYAML)
			defer io.Copy(io.Discard, more) //nolint:errcheck // the lines remember a read error
			all = io.MultiReader(bytes.NewReader(text), more)
		} else if len(text) > maxWrapped || !l.next() || s.leavesYAML(margin) {
			all = bytes.NewReader(text)
		}
	}
	s.objects(all, line)
}

// leavesYAML reports whether the current line follows the document, and puts it back if so.
func (s *scanner) leavesYAML(margin int) bool {
	line := s.lines.text
	indent := len(line) - len(bytes.TrimLeft(line, " \t"))
	if indent == len(line) || indent > margin {
		return false
	}
	_, isHeader := commentAuthor(string(line))
	if indent == margin && !endsYAML(line[margin:]) && !isHeader && !s.isBoundary(line) && (line[margin] > 'Z' || line[margin] < 'A' || !isSentence(string(line))) {
		return false
	}
	s.lines.unread()
	return true
}

// settleDocuments judges the documents now that the whole file is known. In a
// paste, people cut and shorten what they quote, so a broken document is their
// doing; as a file of its own, it is a fault.
func (s *scanner) settleDocuments() {
	for _, f := range s.failures {
		if !s.Pasted {
			s.fail(f.kind, f.err)
		}
	}
	if len(s.failures) > 0 && s.Pasted {
		s.unproven = s.Items // what follows a broken document may be a piece of it
	}
	dropped := map[*Item]bool{}
	for _, c := range s.configs {
		edited := slices.ContainsFunc([]string{"...", "…", "<-", "<==", "←"}, func(mark string) bool { return bytes.Contains(c.text, []byte(mark)) })
		alone := len(s.Items) == 1 && !s.Pasted && !edited
		switch {
		case logscan.IsMasked(string(c.text)) && s.Disk == "":
			dropped[c.item] = true
		case alone && s.raw != nil && !s.wrapped && s.separators == 0 && s.thread.fences == 0 && bytes.HasPrefix(bytes.TrimSpace(source.Text(s.raw)), []byte("{")):
			os := c.item.Node.OS
			c.item.Block = s.readConfig(c.role, s.raw, false)
			c.item.Node.OS = max(os, c.item.Node.OS)
		case c.isFragment(), isBroken(c.item.Node) && (edited || !alone && c.prompt.command == ""):
			dropped[c.item] = true
		}
	}
	s.Items = slices.DeleteFunc(slices.Clone(s.Items), func(it *Item) bool { return dropped[it] })
}

// isFragment reports whether the text is one policy or plugin out of a CNI file.
func (c config) isFragment() bool {
	whole := c.prompt.command != "" && !c.prompt.filtered
	return c.role == walk.CNIFile && !whole && !bytes.Contains(bytes.ToLower(c.text), []byte(`"cniversion"`))
}

// isBroken reports whether a pasted configuration is not valid JSON, or is a template.
func isBroken(n *state.Node) bool {
	switch {
	case len(n.NetConfs) > 0:
		return n.NetConfs[0].Content.Partial()
	case len(n.CNIDirs) > 0:
		conf := n.CNIDirs[0].Content.Files[0]
		return conf.Partial() || slices.ContainsFunc(source.ProblemsOf(conf.Validate(source.Linux, "")), func(p source.Problem) bool { return strings.Contains(p.Message, "is blank") })
	case n.SourceVIP.Content != nil:
		return slices.ContainsFunc(source.ProblemsOf(n.SourceVIP.Content.Validate()), func(p source.Problem) bool { return p.Code == source.ErrSyntax })
	}
	return false
}
