package walk

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"sync"
	"sync/atomic"

	"github.com/hnskit/hnskit/source"
)

// SmallFile is the size up to which a file is held in memory while it is read.
const SmallFile = 1 << 20

// The limits on input, all well above what Kubernetes' largest cluster needs.
const (
	maxFileSize = 4 << 30
	maxEntries  = 200_000
	// keptText is how much of one source's small files is kept for evidence.
	keptText = 16 << 20
	// An archive may expand maxRatio times, once it is past freeExpansion. HNS dumps in UTF-16 reach about 100.
	maxRatio      = 400
	freeExpansion = 64 << 20
	// maxDepth allows a zipped folder that holds a node's zip with a gzipped log.
	maxDepth = 3
	// maxHeld bounds a stream that must be held in memory, as a zip is whose index is at its end.
	maxHeld = 512 << 20
)

func overLimit(message string) error { return source.Problem{Code: source.ErrLimit, Message: message} }

func errTooLarge() error { return overLimit("the file is larger than the limit of 4 GiB") }

func errTooMany() error { return overLimit("there are more files than the limit of 200,000") }

func errExpands() error { return overLimit("the archive expands more than the limit of 400 times") }

func errTooDeep() error { return overLimit("archives lie in each other deeper than the limit of 3") }

// hold reads a stream into memory.
func hold(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxHeld+1))
	if err == nil && len(data) > maxHeld {
		return nil, overLimit("the stream is larger than the limit of 512 MiB; give it as a file of its own")
	}
	return data, err
}

// meter counts what a source's readers read, and stops them when the context ends.
type meter struct {
	ctx    context.Context // an io.Reader has no other way to get one
	report func(read, total int64)

	mu                    sync.Mutex
	total, read, reported int64
}

func (m *meter) expect(size int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total += max(size, 0)
}

func (m *meter) add(n int) {
	const step = 4 << 20
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.read += int64(n)
	if m.read-m.reported < step {
		return
	}
	m.reported = m.read
	if m.read > m.total { // a compressed stream does not tell its size
		m.report(m.read, 0)
		return
	}
	m.report(m.read, m.total)
}

// metered is one file's reader.
type metered struct {
	r      io.Reader
	meter  *meter
	size   int64
	digest uint32
	failed bool
}

func (r *metered) Read(p []byte) (int, error) {
	n, err := r.read(p)
	r.size += int64(n)
	r.digest = crc32.Update(r.digest, crc32.IEEETable, p[:n])
	r.meter.add(n)
	if err != nil && !errors.Is(err, io.EOF) {
		r.failed = true
	}
	return n, err
}

func (r *metered) read(p []byte) (int, error) {
	if err := r.meter.ctx.Err(); err != nil {
		return 0, err
	}
	if r.size > maxFileSize {
		return 0, errTooLarge()
	}
	return r.r.Read(p)
}

// expansion weighs an archive against all that comes out of it, and out of the archives inside it.
type expansion struct {
	packed, unpacked, entries atomic.Int64
}

func (e *expansion) check() error {
	if e.entries.Load() > maxEntries {
		return errTooMany()
	}
	if unpacked := e.unpacked.Load(); unpacked > freeExpansion && unpacked/maxRatio > e.packed.Load() {
		return errExpands()
	}
	return nil
}

// counted adds what is read to one side of an expansion, and stops once that is past its limit.
type counted struct {
	r         io.Reader
	expansion *expansion
	count     *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	if err := c.expansion.check(); err != nil {
		return 0, err
	}
	n, err := c.r.Read(p)
	c.count.Add(int64(n))
	return n, err
}
