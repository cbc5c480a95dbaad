package collect

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/hnskit/hnskit/internal/logscan"
	"github.com/hnskit/hnskit/internal/redact"
	"github.com/hnskit/hnskit/source"
)

const (
	// A start-up block runs to afterStart lines past its last start-up line, and keeps at most maxStart.
	afterStart = 1000
	maxStart   = 5000
	tailLines  = 1000
	maxLine    = 8 << 10
)

// excerptLog returns a log's last start-up block, which holds the flags, the VIP
// and the lease, followed by its tail. Both are redacted.
func excerptLog(r io.Reader) ([]byte, error) {
	in := bufio.NewReaderSize(source.NewReader(r), maxLine)
	var start, tail [][]byte
	sinceStart, skipped := afterStart, false
	for {
		line, long, err := in.ReadLine()
		if errors.Is(err, io.EOF) {
			break
		}
		// This copies the line. The zeros of UTF-16 without a byte order mark would hide a secret from redaction.
		line = bytes.ReplaceAll(line, []byte{0}, nil)
		for long && err == nil {
			_, long, err = in.ReadLine()
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if logscan.IsStartUp(line) {
			if sinceStart >= afterStart {
				start, tail, skipped = nil, nil, false
			}
			sinceStart = 0
		}
		if sinceStart++; sinceStart <= afterStart {
			start = append(start[max(len(start)+1-maxStart, 0):], line)
		} else {
			skipped, tail = skipped || len(tail) == tailLines, append(tail[max(len(tail)+1-tailLines, 0):], line)
		}
	}
	if skipped {
		start = append(start, []byte("[lines left out]"))
	}
	var out bytes.Buffer
	for _, line := range append(start, tail...) {
		out.Write(line)
		out.WriteByte('\n')
	}
	return []byte(redact.Text(out.String())), nil
}
