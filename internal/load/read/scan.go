package read

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/jsonread"
	"github.com/hnskit/hnskit/internal/load/walk"
	"github.com/hnskit/hnskit/internal/logscan"
	"github.com/hnskit/hnskit/source"
)

// maxPending is how many lines of console output are read together.
const maxPending = 20_000

// maxPrefix is how far into a line a log header may stand.
const maxPrefix = 160

// scanner cuts a file into log records, JSON and YAML documents, console output and prose.
type scanner struct {
	*file
	lines *lines
	logs  *logscan.Scanner
	// raw is the whole file as it was saved, if it is small.
	raw []byte

	pending []block.Line
	record  record
	prompt  prompt
	// printed says that the current command has had some output.
	printed bool

	thread thread
	// separators counts prompts, fences and lines of prose.
	separators int
	configs    []config
	failures   []failure
	// unproven items are complete only if the file turns out not to be a paste.
	unproven []*Item
	// quoted holds the numbers of a small file's quoted lines; wrapped says that any line had a prefix.
	quoted  map[int]bool
	wrapped bool
	// cutAt is the number of a last line that has no line break.
	cutAt int
}

func (f *file) scan(text io.Reader, raw []byte, bufferSize int) {
	in := bufio.NewReaderSize(text, bufferSize)
	if head, _ := in.Peek(min(512, in.Size())); bytes.IndexByte(head, 0) >= 0 {
		if bytes.Count(head, []byte{0}) > len(head)/3 && !bytes.Contains(head, []byte{0, 0}) {
			f.fail("", errUnmarked(1))
		}
		return
	}
	s := &scanner{file: f, lines: &lines{in: in}, logs: logscan.New(f.Name), raw: raw, quoted: map[int]bool{}}
	for s.lines.next() {
		if s.lines.unended() {
			s.cutAt = s.lines.number
		}
		s.line(s.lines.text)
	}
	s.endSection()
	if err := s.lines.err; err != nil && !errors.Is(err, io.EOF) && len(f.Problems) == 0 {
		f.fail("", err)
	}
	s.finish()
}

func errUnmarked(line int) error {
	return source.Problem{Pos: source.Pos{Line: line}, Code: source.ErrEncoding,
		Message: "the text is UTF-16 without a byte order mark, as when >> appends to an ASCII file; save it again in one encoding"}
}

func (s *scanner) line(text []byte) {
	if s.raw != nil {
		s.notePrefixes()
	}
	if h, ok := logscan.ReadHeader(text); ok {
		s.logLines(text, h, 0, 0)
		return
	}
	trimmed := bytes.TrimLeft(text, " \t")
	if h, ok := logscan.ReadHeader(trimmed); ok {
		s.logLines(trimmed, h, indentOf(text), 0)
		return
	}
	if s.raw == nil && logscan.IsDated(trimmed) && logscan.FindHeader(trimmed, maxPrefix) < 0 {
		s.endRecord()
		s.readPending()
		s.logs.Dated(s.lines.number, trimmed)
		return
	}
	if !s.lines.long {
		trimmed = bytes.TrimRight(trimmed, " \t")
	}
	if code, ok := inlineCode(trimmed); ok {
		text, trimmed = code, code
	}
	command, isPrompt := readPrompt(trimmed)
	isFence := bytes.HasPrefix(trimmed, []byte("```")) || bytes.HasPrefix(trimmed, []byte("~~~"))
	at := -1
	if !isPrompt && !isFence && !jsonread.Opens(trimmed) {
		at = logscan.FindHeader(trimmed, maxPrefix)
	}
	if !isPrompt && !isFence && at < 0 && s.continues(text) {
		return
	}
	s.endRecord()
	switch {
	case isPrompt:
		s.beginCommand(command)
	case isFence:
		s.fence(string(trimmed))
	case at >= 0:
		h, _ := logscan.ReadHeader(trimmed[at:])
		s.logLines(withoutMarkup(trimmed[at:]), h, indentOf(text), at)
	case logscan.IsJSONRecord(trimmed):
		s.readPending()
		s.printed = true
		s.logs.JSONRecord(s.lines.number, trimmed)
	case s.cutAt != 0 && path.Ext(s.Name) == ".log" && bytes.Contains(trimmed, []byte("kube-proxy.exe")):
		s.readPending()
		s.logs.Text(s.lines.number, string(trimmed)+"...") // a log that stops inside a command line was cut
	case isContinued(trimmed):
		s.logs.Text(s.lines.number, s.wholeCommand(string(trimmed)))
	case jsonread.Opens(trimmed) && !s.insideValue(text):
		s.readJSON(trimmed)
	case bytes.HasSuffix(trimmed, []byte("Config [{")): // KubeCluster.ps1 prints what it generates
		s.readJSON(trimmed[len(trimmed)-1:])
	case opensYAML(trimmed):
		s.readYAML(text)
	case bytes.IndexByte(text, 0) >= 0:
		if bytes.Count(text, []byte{0}) > len(text)/3 && !bytes.Contains(text, []byte{0, 0}) && len(text) > 8 && len(s.Problems) == 0 {
			s.fail("", errUnmarked(s.lines.number))
		}
	default:
		text = text[:min(len(text), 16<<10)]
		if s.pending = append(s.pending, block.Line{Number: s.lines.number, Text: string(text)}); len(s.pending) >= maxPending {
			s.prompt.filtered = true // a listing that is read in pieces proves no absence
			s.readPending()
		}
	}
}

// inlineCode returns the content of a line that is all inline code, or that opens some.
func inlineCode(line []byte) ([]byte, bool) {
	code, ok := bytes.CutPrefix(line, []byte("`"))
	code = bytes.TrimSpace(bytes.TrimSuffix(code, []byte("`")))
	return code, ok && len(code) > 0 && !bytes.Contains(line[1:len(line)-1], []byte("`"))
}

func (s *scanner) notePrefixes() {
	if s.wrapped = s.wrapped || s.lines.wrapped; s.lines.quoted {
		s.quoted[s.lines.number] = true
	}
}

// isContinued reports whether a command line of interest goes on in the next line.
func isContinued(line []byte) bool {
	n := len(line)
	return n > 2 && line[n-2] == ' ' && bytes.ContainsAny(line[n-1:], "\\`^") && (bytes.Contains(line, []byte("kubeadm ")) || bytes.Contains(line, []byte("kube-proxy")))
}

// wholeCommand joins the lines of a command that a shell's continuation marks divide.
func (s *scanner) wholeCommand(command string) string {
	for len(command) < 8<<10 && isContinued([]byte(command)) && s.lines.next() {
		command = command[:len(command)-1] + string(bytes.TrimSpace(s.lines.text))
	}
	return command
}

// insideValue reports whether an indented line continues a value of "kubectl describe".
func (s *scanner) insideValue(text []byte) bool {
	return len(s.pending) > 0 && text[0] == ' ' && strings.HasSuffix(s.pending[len(s.pending)-1].Text, ":") && strings.Contains(s.pending[len(s.pending)-1].Text, ".io/")
}

func (s *scanner) beginCommand(c prompt) {
	s.readPending()
	if r := s.prompt.listsHNS(); r != walk.Anything && !s.printed && !s.prompt.bare && !c.bare {
		s.emit(emptyHNS(r, source.Pos{File: s.Name, Line: s.prompt.line}))
	}
	s.endSection()
	c.line = s.lines.number
	s.prompt, s.printed = c, false
	s.separators++
	s.logs.Text(c.line, s.wholeCommand(c.typed))
}

func (s *scanner) fence(line string) {
	s.readPending()
	opening := s.thread.toggleFence()
	s.flushLogs()
	if !opening || s.printed { // a command may stand just above the fence that holds its output
		s.prompt = prompt{}
	}
	if opening {
		s.separators++
	}
	if inline := strings.Trim(line, "`~ \t"); (len(inline) > 20 || jsonread.Opens([]byte(inline))) && !strings.Contains(inline, line[:3]) { // text on the fence's own line
		if strings.HasSuffix(line, "```") {
			s.thread.toggleFence()
		}
		s.line([]byte(inline))
	}
}

func (s *scanner) endSection() {
	s.endRecord()
	s.readPending()
	s.flushLogs()
}

func (s *scanner) flushLogs() {
	for _, b := range s.logs.Flush() {
		s.emit(b)
	}
}

// emit files a block under the present command, voice and passage.
func (s *scanner) emit(b *block.Block) *Item {
	s.prompt.apply(b)
	s.printed = true
	it := s.add(b)
	it.Setting = s.thread.Setting
	it.Voice = s.thread.speak()
	it.Passage = len(s.Passages)
	it.Session = s.prompt.session
	it.Quoted = s.quoted[b.Pos.Line]
	return it
}

// finish decides what could not be decided before the whole file was seen.
func (s *scanner) finish() {
	slices.SortStableFunc(s.Items, func(a, b *Item) int { return a.Pos.Line - b.Pos.Line })
	sections := len(s.Items)
	s.Pasted = s.thread.changes > 0 || len(s.Passages) > 0 && sections > 1 || s.separators > 1 && (sections > 1 || s.thread.fences > 0)
	s.Pasted = s.Pasted && s.Role == walk.Anything
	s.settleDocuments()
	if !s.Pasted {
		s.Passages = nil
		return
	}
	for _, it := range s.unproven {
		it.Incomplete()
	}
}
