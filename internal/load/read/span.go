package read

import (
	"bytes"
	"io"
)

// streamAfter is the size from which a document is streamed instead of held.
const streamAfter = 32 << 10

// span is one JSON or YAML document of a file.
type span struct {
	// line is where it begins.
	line int
	// text is all of it, or else its start, and rest is what follows that.
	text []byte
	rest io.Reader
}

func (s span) reader() io.Reader {
	if s.rest == nil {
		return bytes.NewReader(s.text)
	}
	return io.MultiReader(bytes.NewReader(s.text), s.rest)
}

// skipRest moves past whatever a parser left unread.
func (s span) skipRest() {
	if s.rest != nil {
		_, _ = io.Copy(io.Discard, s.rest) // the lines remember a read error
	}
}

// from returns the held text from a line of the file on.
func (s span) from(line int) []byte {
	text := s.text
	for range line - s.line {
		_, text, _ = bytes.Cut(text, []byte("\n"))
		if len(text) == 0 {
			break
		}
	}
	return text
}

// stream is the input after the current line, up to the first line that begins at
// the margin with text for which ends reports true.
type stream struct {
	lines *lines
	ends  func(line []byte) bool
	// atStart says that the next byte begins a line.
	atStart bool
	done    bool
}

func (l *lines) stream(ends func(line []byte) bool) io.Reader {
	s := &stream{lines: l, ends: ends, atStart: !l.long}
	l.long = false
	return s
}

// lineStart is how much of a line tells whether it ends a stream.
const lineStart = 64

func (s *stream) Read(p []byte) (int, error) {
	if s.done {
		return 0, io.EOF
	}
	in := s.lines.in
	_, err := in.Peek(min(lineStart, in.Size()))
	if in.Buffered() == 0 {
		s.lines.err = err
		return 0, err
	}
	buffered, _ := in.Peek(in.Buffered()) // it cannot fail
	n := s.take(buffered, min(len(p), len(buffered)))
	copy(p, buffered[:n])
	return in.Discard(n)
}

// take returns how many of the buffered bytes, up to limit, surely belong to the stream.
func (s *stream) take(buffered []byte, limit int) (n int) {
	for n < limit {
		if s.atStart {
			if n > 0 && len(buffered)-n < lineStart {
				return n
			}
			s.done = buffered[n] > ' ' && s.ends(buffered[n:])
			if s.done {
				return n
			}
			s.lines.consumed++
		}
		end := bytes.IndexByte(buffered[n:limit], '\n')
		s.atStart = end >= 0
		if !s.atStart {
			return limit
		}
		n += end + 1
	}
	return n
}
