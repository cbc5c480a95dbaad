package logscan

import (
	"bytes"
	"time"

	"github.com/hnskit/hnskit/state"
)

// Header is what a log line begins with. It points into the line.
type Header struct {
	// Level is klog's first letter, or 0 for logrus.
	Level   byte
	stamp   []byte
	process []byte
	source  []byte
	// Length is where the message begins.
	Length int
}

const klogStamp = len("0914 10:02:11")

// ReadHeader reads a klog or logrus header at the start of a line.
func ReadHeader(line []byte) (Header, bool) {
	if rest, ok := bytes.CutPrefix(line, []byte(`time="`)); ok && len(rest) > len(time.DateTime) && rest[4] == '-' {
		return Header{stamp: rest[:len(time.DateTime)], Length: len(`time="`) + max(bytes.IndexByte(rest, '"'), 0)}, true
	}
	if len(line) < 24 || line[5] != ' ' || line[8] != ':' || line[11] != ':' || line[14] != '.' || bytes.IndexByte([]byte("IWEF"), line[0]) < 0 {
		return Header{}, false
	}
	end := bytes.IndexByte(line[:min(len(line), 100)], ']')
	if end < 16 {
		return Header{}, false
	}
	_, fields, _ := bytes.Cut(line[15:end], []byte(" "))
	process, file, _ := bytes.Cut(bytes.TrimLeft(fields, " "), []byte(" "))
	return Header{Level: line[0], stamp: line[1 : 1+klogStamp], process: process, source: file, Length: min(end+2, len(line))}, true
}

// FindHeader returns where a header begins after a line's start and within its
// first limit bytes, as after journald's prefix or Markdown's marks, or -1.
func FindHeader(line []byte, limit int) int {
	for i := 1; i < min(len(line), limit); i++ {
		if c := line[i]; (line[i-1] < 'A' || line[i-1] == '`') && (c == 't' || c == 'I' || c == 'E' || c == 'W' || c == 'F') {
			if _, ok := ReadHeader(line[i:]); ok {
				return i
			}
		}
	}
	return -1
}

func readTime(stamp []byte) state.LogTime {
	at := [...]int{0, 2, 5, 8, 11}
	if len(stamp) == len(time.DateTime) {
		at = [...]int{5, 8, 11, 14, 17}
	} else if len(stamp) != klogStamp {
		return 0
	}
	var v [5]int
	for i, start := range at {
		tens, ones := stamp[start]-'0', stamp[start+1]-'0'
		if tens > 9 || ones > 9 {
			return 0
		}
		v[i] = int(tens)*10 + int(ones)
	}
	return state.NewLogTime(time.Date(2000, time.Month(v[0]), v[1], v[2], v[3], v[4], 0, time.UTC))
}
