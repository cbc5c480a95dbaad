package read

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json"
)

// lineBuffer is how much of a line is read, unless it is JSON. The rest is passed over.
const lineBuffer = 256 << 10

// maxWrappers is how many prefixes one line may have, as in a quoted container log.
const maxWrappers = 3

// lines reads text line by line, and takes off what wraps each: quoting, colour
// codes and the prefixes of container logs.
type lines struct {
	in     *bufio.Reader
	number int
	text   []byte
	// wrapped says that something was taken off the line; long, that its end is still unread.
	wrapped, long bool
	quoted        bool
	again         bool
	err           error
}

// next moves to the next line, and reports whether there is one.
func (l *lines) next() bool {
	if l.again {
		l.again = false
		return true
	}
	for l.long {
		l.readSlice()
	}
	if l.err != nil {
		return false
	}
	raw := l.readSlice()
	if len(raw) == 0 {
		return false
	}
	l.number++
	if l.text = raw; !l.long {
		l.text = bytes.TrimRight(raw, "\r\n")
	}
	l.wrapped, l.quoted = false, false
	for range maxWrappers {
		before := len(l.text)
		if before == 0 || l.text[0] == 'I' {
			break
		}
		l.text = unquote(l.text)
		l.quoted = l.quoted || len(l.text) != before
		if l.text = unwrap(l.text); len(l.text) == before {
			break
		}
		l.wrapped = true
	}
	return true
}

func (l *lines) readSlice() []byte {
	raw, err := l.in.ReadSlice('\n')
	if l.long = errors.Is(err, bufio.ErrBufferFull); !l.long {
		l.err = err
	}
	return raw
}

// unended reports whether the input stopped inside the current line.
func (l *lines) unended() bool { return l.err != nil }

// unread makes next return the same line once more.
func (l *lines) unread() { l.again = true }

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })

func unquote(line []byte) []byte {
	for {
		rest, ok := bytes.CutPrefix(bytes.TrimLeft(line, " "), []byte(">"))
		if !ok || isCommand(rest) {
			return line
		}
		line = bytes.TrimPrefix(rest, []byte(" "))
	}
}

func unwrap(line []byte) []byte {
	if rest, ok := bytes.CutPrefix(line, []byte("[pod/")); ok { // kubectl logs --prefix
		_, line, _ = bytes.Cut(rest, []byte("] "))
	}
	if len(line) > 20 && line[4] == '-' && line[10] == 'T' && line[13] == ':' { // the runtime's log, or kubectl logs --timestamps
		_, line, _ = bytes.Cut(line, []byte(" "))
		if bytes.HasPrefix(line, []byte("stdout ")) || bytes.HasPrefix(line, []byte("stderr ")) {
			line = line[min(len(line), len("stdout F ")):]
		}
	}
	if bytes.HasPrefix(line, []byte(`{"log":`)) { // Docker's
		var entry struct {
			Log string `json:"log"`
		}
		if json.Unmarshal(line, &entry) == nil {
			line = bytes.TrimRight([]byte(entry.Log), "\r\n")
		}
	}
	if bytes.IndexByte(line, 0x1b) >= 0 {
		line = colourCode().ReplaceAll(line, nil)
	}
	return line
}

// isCommand tells a bare ">" prompt from a quotation.
func isCommand(text []byte) bool {
	text = bytes.TrimLeft(text, " ")
	return bytes.HasPrefix(text, []byte("kubectl ")) || bytes.HasPrefix(text, []byte("Get-")) && !bytes.Contains(text, []byte(" : "))
}

// rest streams the input after the current line, up to the first line that
// begins at the margin with text for which ends reports true.
type rest struct {
	l       *lines
	ends    func(line []byte) bool
	atStart bool
	done    bool
}

func (l *lines) rest(ends func(line []byte) bool) *rest {
	r := &rest{l: l, ends: ends, atStart: !l.long}
	l.long = false
	return r
}

func (r *rest) Read(p []byte) (int, error) {
	const lookahead = 64
	in := r.l.in
	if _, err := in.Peek(min(lookahead, in.Size())); r.done || in.Buffered() == 0 {
		if r.done || err == nil {
			return 0, io.EOF
		}
		r.l.err = err
		return 0, err
	}
	window, _ := in.Peek(in.Buffered())
	n, limit := 0, min(len(p), len(window))
	for n < limit {
		if r.atStart {
			if n > 0 && len(window)-n < lookahead {
				break
			}
			if r.done = window[n] > ' ' && r.ends(window[n:]); r.done {
				break
			}
			r.l.number++
		}
		end := bytes.IndexByte(window[n:limit], '\n')
		if r.atStart = end >= 0; r.atStart {
			n += end + 1
		} else {
			n = limit
		}
	}
	copy(p, window[:n])
	_, err := in.Discard(n)
	return n, err
}
