package read

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/console"
	"github.com/hnskit/hnskit/internal/jsonread"
	"github.com/hnskit/hnskit/internal/logscan"
)

// The widths at which a console may have wrapped a line.
const (
	narrowest = 78
	widest    = 260
)

// record is a log line that may go on in the next lines, where a console wrapped it.
type record struct {
	number int
	// text is all the pieces, and ends where each of them ends in it.
	text []byte
	ends []int
	// margin is the first line's indentation, and prefix what else stood before its header.
	margin, prefix int
	// width is that of the latest record that was surely wrapped.
	width int
	// indented says that klog has put a value on lines of its own.
	indented bool
}

func (r *record) begin(number int, text []byte, margin, prefix int) {
	r.number, r.text, r.ends = number, append(r.text[:0], text...), append(r.ends[:0], len(text))
	r.margin, r.prefix, r.indented = margin, prefix, false
}

// piece returns a line without the first line's indentation and any padding.
func (r *record) piece(line []byte) []byte {
	return bytes.TrimRight(line[min(r.margin, indentOf(line)):], " ")
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }

func (r *record) add(piece []byte) {
	r.text = append(r.text, piece...)
	r.ends = append(r.ends, len(r.text))
}

// widths returns the length of the last piece and of the longest.
func (r *record) widths() (last, longest int) {
	start := -r.prefix
	for _, end := range r.ends {
		last, start = end-start, end
		longest = max(longest, last)
	}
	return last, longest
}

// accepts reports whether a console could have broken the line just before piece,
// either at its width or at the last space that fitted.
func (r *record) accepts(piece []byte) bool {
	const slack = 30
	last, longest := r.widths()
	word, _, _ := bytes.Cut(piece, []byte(" "))
	return len(piece) > 0 && len(r.text) < 8<<10 && len(piece) <= longest+slack && last+1+len(word) >= longest && last >= longest/2
}

// joined puts a space after each piece that is shorter than width, where one was trimmed.
func (r *record) joined(width int) (text []byte) {
	start := -r.prefix
	for _, end := range r.ends {
		if text = append(text, r.text[max(start, 0):end]...); end-start < width && end < len(r.text) {
			text = append(text, ' ')
		}
		start = end
	}
	return text
}

func (r *record) isUsualWidth(width int) bool {
	return width >= 78 && width <= 81 || width >= 118 && width <= 121 || r.width > 0 && width >= r.width-1 && width <= r.width
}

// best returns the reading of the pieces that tells the most. It is the first
// piece alone, and whole is false, if nothing shows that the others belong to it.
func (r *record) best(logs *logscan.Scanner) (text []byte, whole bool) {
	if len(r.ends) == 1 {
		return r.text, true
	}
	_, width := r.widths()
	first, rest, text := r.text[:r.ends[0]], r.text[r.ends[0]:], r.joined(width)
	moreFlags := bytes.HasPrefix(rest, []byte("--")) && bytes.Contains(first, []byte(" --"))
	if spaced := r.joined(width + 1); moreFlags || logs.Rank(spaced) > logs.Rank(text) {
		text = spaced
	}
	rank, firstWidth, secondWidth := logs.Rank(text), r.prefix+len(first), r.ends[1]-len(first)
	switch gain := rank - logs.Rank(first); {
	case gain < 0:
		return first, false
	case len(r.ends) > 2 && secondWidth >= firstWidth-1 && secondWidth <= firstWidth+1:
		r.width = width
		return text, true
	case moreFlags, bytes.Count(first, []byte(`"`))%2 == 1:
		return text, true
	case gain > 0 && logs.Rank(rest) == rank && (logs.IsMessage(string(rest)) && !r.isUsualWidth(firstWidth) || isOwnSentence(string(rest))):
		return first, false // the next line tells it all by itself
	case gain > 0, r.isUsualWidth(firstWidth), rank == 0 && first[0] == 'E' && logs.Rank(rest) > 0:
		return text, true
	}
	return first, false
}

func isOwnSentence(line string) bool {
	return line[0] >= 'A' && line[0] <= 'Z' && isSentence(line) && !strings.Contains(line, ": ")
}

// logLines reads a line that begins with a header. In a paste, it may hold several records whose line breaks were lost.
func (s *scanner) logLines(text []byte, h logscan.Header, margin, prefix int) {
	for s.raw != nil && bytes.Contains(text[min(h.Length, len(text)):], []byte(".go:")) {
		at := logscan.FindHeader(text, len(text))
		if at < 0 || text[at-1] != ' ' {
			break
		}
		if first, ok := logscan.ReadHeader(text[:at]); ok {
			s.logLine(text[:at], first, margin, prefix)
		}
		text, prefix = text[at:], prefix+at
		h, _ = logscan.ReadHeader(text)
	}
	s.logLine(text, h, margin, prefix)
}

// withoutMarkup takes off the end of inline code or emphasis.
func withoutMarkup(text []byte) []byte {
	text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("</pre>")), []byte("</code>"))
	return bytes.TrimRight(text, "*`")
}

func (s *scanner) logLine(text []byte, h logscan.Header, margin, prefix int) {
	s.endRecord()
	s.readPending()
	s.printed = true
	if text[len(text)-1] == ' ' {
		text = bytes.TrimRight(text, " ")
	}
	// Only an error's end matters enough to guess at a width that is not a usual one.
	r, width := &s.record, prefix+len(text)
	openQuote := h.Level == 0 && text[len(text)-1] != '"'
	switch {
	case h.Level == 'E' && bytes.HasSuffix(text, []byte("=<")):
		r.begin(s.lines.number, text, margin, prefix)
		r.text[len(text)-1], r.indented = '"', true
	case width >= narrowest && width <= widest && (r.isUsualWidth(width) || h.Level == 'E' || h.Level == 'F' || openQuote || s.raw != nil || s.nextIsAsWide(width)):
		r.begin(s.lines.number, text, margin, prefix)
	default:
		s.logs.Record(s.lines.number, text, h)
	}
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
	if r.number == 0 {
		return false
	}
	text = r.piece(text)
	if r.indented && len(text) > 0 && text[0] <= ' ' && len(r.text) < 8<<10 {
		r.text = append(append(r.text, bytes.TrimSpace(text)...), ' ')
		r.ends[0] = len(r.text)
		return true
	}
	isTail := bytes.HasPrefix(text, []byte(`{"Success"`)) || bytes.HasPrefix(text, []byte(`{"VNI"`))
	if r.indented || !r.accepts(text) || jsonread.Opens(bytes.TrimSpace(text)) && !isTail || opensYAML(text) || beginsAnew(string(text)) {
		return false
	}
	r.add(text)
	return true
}

// beginsAnew reports whether a line cannot be the rest of a wrapped one.
func beginsAnew(line string) bool {
	_, isComment := commentAuthor(line)
	line = strings.TrimSpace(line)
	return isComment || logscan.IsStartUp([]byte(line)) || strings.Contains(line, "FullyQualifiedErrorId") ||
		slices.ContainsFunc([]string{"Warning  ", "Normal  ", "FLANNEL_NETWORK=", "+ ", "At "}, func(start string) bool { return strings.HasPrefix(line, start) })
}

func (s *scanner) endRecord() {
	r := &s.record
	if r.number == 0 {
		return
	}
	text, whole := r.best(s.logs)
	h, _ := logscan.ReadHeader(text)
	s.logs.Record(r.number, text, h)
	for i := 1; !whole && i < len(r.ends); i++ {
		s.pending = append(s.pending, block.Line{Number: r.number + i, Text: string(r.text[r.ends[i-1]:r.ends[i]])})
	}
	r.number = 0
}

// unbroken returns the first of the lines, joined with those that a console broke off it, and how many it took.
func (s *scanner) unbroken(lines []block.Line) (text string, taken int) {
	first := strings.TrimRight(lines[0].Text, " ")
	if s.raw == nil || len(first) < narrowest || len(first) > widest || len(lines) == 1 {
		return first, 1
	}
	// Indentation is the paste's as far as the next line shares it, and else the message's own.
	margin := min(console.Indent(first), console.Indent(lines[1].Text))
	var r record
	r.begin(lines[0].Number, []byte(first[margin:]), margin, 0)
	for _, line := range lines[1:min(len(lines), 20)] {
		piece := r.piece([]byte(line.Text))
		if !r.accepts(piece) || beginsAnew(line.Text) || bytes.HasPrefix(piece, r.text[:min(len(r.text), 4)]) || !r.isUsualWidth(r.ends[0]) && s.logs.IsMessage(line.Text) && s.logs.IsMessage(first) {
			break
		}
		r.add(piece)
	}
	if joined, whole := r.best(s.logs); whole && s.logs.IsMessage(string(joined)) {
		return string(joined), len(r.ends)
	}
	return first, 1
}
