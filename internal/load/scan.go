package load

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/console"
	"github.com/hnskit/hnskit/internal/jsonread"
	"github.com/hnskit/hnskit/internal/logscan"
	"github.com/hnskit/hnskit/source"
)

// maxPending is how many lines of console output are read together.
const maxPending = 20_000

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
	unproven []*item
}

// record is a log line that may go on in the next lines, where a console wrapped it.
type record struct {
	number, width, lastWidth int
	text                     []byte
}

func (f *file) scan(text io.Reader, raw []byte, bufferSize int) {
	in := bufio.NewReaderSize(text, bufferSize)
	if head, _ := in.Peek(min(512, in.Size())); bytes.IndexByte(head, 0) >= 0 {
		if bytes.Count(head, []byte{0}) > len(head)/3 && !bytes.Contains(head, []byte{0, 0}) {
			f.fail("", errUnmarked(1))
		}
		return
	}
	s := &scanner{file: f, lines: &lines{in: in}, logs: logscan.New(f.name), raw: raw}
	for s.lines.next() {
		s.line(s.lines.text)
	}
	s.endSection()
	if err := s.lines.err; err != nil && !errors.Is(err, io.EOF) && len(f.problems) == 0 {
		f.fail("", err)
	}
	s.finish()
}

func errUnmarked(line int) error {
	return source.Problem{Pos: source.Pos{Line: line}, Code: source.ErrEncoding,
		Message: "the text is UTF-16 without a byte order mark, as when >> appends to an ASCII file; save it again in one encoding"}
}

func (s *scanner) line(text []byte) {
	if h, ok := logscan.ReadHeader(text); ok {
		s.logLine(text, h)
		return
	}
	trimmed := bytes.TrimLeft(text, " \t\u00a0")
	if h, ok := logscan.ReadHeader(trimmed); ok {
		s.logLine(trimmed, h)
		return
	}
	command, isPrompt := readPrompt(trimmed)
	isFence := bytes.HasPrefix(trimmed, []byte("```")) || bytes.HasPrefix(trimmed, []byte("~~~"))
	if !isPrompt && !isFence && s.continues(text) {
		return
	}
	s.endRecord()
	switch at := logscan.FindHeader(trimmed); {
	case isPrompt:
		s.beginCommand(command)
	case isFence:
		s.fence(string(trimmed))
	case at >= 0 && !bytes.ContainsAny(trimmed[:at], "`"):
		h, _ := logscan.ReadHeader(trimmed[at:])
		s.logLine(trimmed[at:], h)
	case jsonread.Opens(trimmed) && !s.insideValue(text):
		s.readJSON(trimmed)
	case bytes.HasSuffix(trimmed, []byte("Config [{")): // KubeCluster.ps1 prints what it generates
		s.readJSON(trimmed[len(trimmed)-1:])
	case opensYAML(trimmed):
		s.readYAML(text)
	case bytes.IndexByte(text, 0) >= 0:
		if bytes.Count(text, []byte{0}) > len(text)/3 && !bytes.Contains(text, []byte{0, 0}) && len(text) > 8 && len(s.problems) == 0 {
			s.fail("", errUnmarked(s.lines.number))
		}
	default:
		text = bytes.ReplaceAll(text[:min(len(text), 16<<10)], []byte("\u00a0"), []byte(" "))
		if s.pending = append(s.pending, block.Line{Number: s.lines.number, Text: string(text)}); len(s.pending) >= maxPending {
			s.prompt.filtered = true // a listing that is read in pieces proves no absence
			s.readPending()
		}
	}
}

// insideValue reports whether an indented line continues a value of "kubectl describe".
func (s *scanner) insideValue(text []byte) bool {
	return len(s.pending) > 0 && text[0] == ' ' && strings.HasSuffix(s.pending[len(s.pending)-1].Text, ":") && strings.Contains(s.pending[len(s.pending)-1].Text, ".io/")
}

func (s *scanner) logLine(text []byte, h logscan.Header) {
	s.endRecord()
	s.readPending()
	s.printed = true
	// A console wraps at its width. Only an error's end matters enough to guess at a width that is not a usual one.
	width := len(text)
	usualWidth := width >= 78 && width <= 81 || width >= 118 && width <= 121 || s.record.width > 0 && width >= s.record.width-1 && width <= s.record.width
	openQuote := h.Level == 0 && text[width-1] != '"'
	if width >= 78 && width <= 260 && (usualWidth || h.Level == 'E' || h.Level == 'F' || openQuote || s.nextIsAsWide(width)) {
		s.record.number, s.record.lastWidth, s.record.text = s.lines.number, width, append(s.record.text[:0], text...)
		return
	}
	s.logs.Record(s.lines.number, text, h)
}

// nextIsAsWide reports whether the next line has no header and fills the same width.
func (s *scanner) nextIsAsWide(width int) bool {
	in := s.lines.in
	next, _ := in.Peek(min(width+2, in.Buffered())) // no more than is buffered, so the current line stays valid
	if len(next) <= width || next[width] != '\n' && next[width] != '\r' || bytes.IndexByte(next[:width], '\n') >= 0 {
		return false
	}
	_, isRecord := logscan.ReadHeader(next)
	return !isRecord
}

// continues adds a line to the open record if it can be the rest of it.
func (s *scanner) continues(text []byte) bool {
	r := &s.record
	if r.number == 0 || len(bytes.TrimSpace(text)) == 0 || len(text) > r.lastWidth+1 || jsonread.Opens(text) && len(text) < 3 || len(r.text) > 8<<10 {
		return false
	}
	if r.lastWidth < r.width {
		r.text = append(r.text, ' ') // the space at the break was trimmed
	}
	if r.text = append(r.text, text...); len(text) >= r.lastWidth-1 {
		r.width, r.lastWidth = max(r.width, r.lastWidth, len(text)), len(text)
	} else {
		s.endRecord()
	}
	return true
}

func (s *scanner) endRecord() {
	if r := &s.record; r.number != 0 {
		h, _ := logscan.ReadHeader(r.text)
		s.logs.Record(r.number, r.text, h)
		r.number = 0
	}
}

func (s *scanner) beginCommand(c prompt) {
	s.readPending()
	if r := s.prompt.listsHNS(); r != anything && !s.printed {
		s.emit(emptyHNS(r, source.Pos{File: s.name, Line: s.prompt.line}))
	}
	s.endSection()
	c.line = s.lines.number
	s.prompt, s.printed = c, false
	s.separators++
	s.logs.Text(c.line, c.typed)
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
	if inline := strings.Trim(line, "`~"); len(inline) > 20 { // text on the fence's own line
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
func (s *scanner) emit(b *block.Block) *item {
	s.prompt.apply(b)
	s.printed = true
	it := s.add(b)
	it.voice, it.passage = s.thread.speak(), len(s.passages)
	return it
}

// readPending reads the lines that were neither log records nor documents.
func (s *scanner) readPending() {
	pending := s.pending
	s.pending = s.pending[:0]
	errorStart := 0
	for i := 0; i < len(pending); {
		line := pending[i]
		taken, b := console.Read(console.Text{File: s.name, Lines: pending[i:], Command: s.prompt.command})
		if taken > 0 {
			s.consoleBlock(b, pending[i:i+taken])
			i += taken
			errorStart = i
			continue
		}
		i++
		if strings.TrimSpace(line.Text) == "" {
			continue
		}
		if strings.Contains(line.Text, "FullyQualifiedErrorId") {
			s.logs.PowerShellError(pending[max(errorStart, i-12):i])
			errorStart = i
		} else if !s.logs.Text(line.Number, strings.Trim(line.Text, "`")) && s.isProse(line.Text) {
			s.prose(line)
			continue
		}
		s.printed = true
	}
}

func (s *scanner) consoleBlock(b *block.Block, taken []block.Line) {
	if b == nil {
		return
	}
	if b.Kind == "kubectl describe" {
		s.flushLogs()
		s.prompt.describe(b)
		for _, line := range taken { // a Node's conditions carry kubelet's message
			if strings.Contains(line.Text, "KubeletNotReady") {
				s.logs.Text(line.Number, line.Text)
			}
		}
	}
	if it := s.emit(b); s.prompt.command == "" {
		s.unproven = append(s.unproven, it)
	}
}

// isProse tells a person's words from a caption or a program's chatter, across which a log goes on.
func (s *scanner) isProse(text string) bool {
	if _, ok := commentAuthor(text); ok {
		return true
	}
	return !s.thread.inFence && (isSentence(text) || isNewcomer(text))
}

func (s *scanner) prose(line block.Line) {
	s.separators++
	s.flushLogs()
	s.prompt = prompt{}
	if len(s.items) > 0 && s.items[len(s.items)-1].passage == len(s.passages) {
		s.passages = append(s.passages, line.Number)
	}
	s.thread.read(line.Text)
}

// finish decides what could not be decided before the whole file was seen.
func (s *scanner) finish() {
	sections := len(s.items)
	s.pasted = s.thread.changes > 0 || len(s.passages) > 0 && sections > 1 || s.separators > 1 && (sections > 1 || s.thread.fences > 0)
	s.pasted = s.pasted && s.role == anything
	s.settleDocuments()
	if !s.pasted {
		s.passages = nil
		return
	}
	for _, it := range s.unproven {
		it.Incomplete()
	}
}
