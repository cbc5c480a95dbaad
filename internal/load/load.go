// Package load turns files, archives and pasted text into a State. It knows
// each input by its content, reads several at once, and decides which blocks
// belong to which node.
package load

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// The limits on input, all well above what Kubernetes' largest cluster needs.
const (
	maxFileSize = 4 << 30
	maxEntries  = 200_000
	// smallFile is read into memory, and its lines are kept for evidence while keptText lasts.
	smallFile = 1 << 20
	keptText  = 16 << 20
)

// Source is one tree of files, or one stream.
type Source struct {
	FS fs.FS
	// Reader is used if FS is nil. Name is its file's name.
	Reader io.Reader
	Name   string
	// Location is where the source lies, with forward slashes. It is only a hint.
	Location string
	// Prefix goes before each file's name in positions.
	Prefix string

	// Node is the machine that files outside nodes/ describe.
	Node string
	// Disk says that the root is that machine's C:\, and Complete that nothing is left out.
	Disk, Complete bool
	Captured       time.Time
	// Progress is told how many bytes have been read, and how many there are or 0.
	Progress func(read, total int64)
}

// entry is one file or directory of a source.
type entry struct {
	path string
	size int64 // -1 if it is unknown
	dir  bool
	// open is nil for what cannot or must not be read.
	open func() (io.ReadCloser, error)
	err  error
	keep bool
}

// loaded is all that one source gave.
type loaded struct {
	*Source
	files []*file
	// dirs are the directories that exist, even if empty.
	dirs []string
}

// Load reads the sources into one State. The State is never nil; the error is
// [source.Problems] if only some inputs could not be read.
func Load(ctx context.Context, sources ...Source) (*state.State, error) {
	var all []*loaded
	for i := range sources {
		l := &loaded{Source: &sources[i]}
		if err := l.read(ctx); err != nil {
			return new(state.State), err
		}
		slices.SortStableFunc(l.files, func(a, b *file) int { return strings.Compare(a.name, b.name) })
		all = append(all, l)
	}
	slices.SortStableFunc(all, func(a, b *loaded) int {
		return cmp.Or(strings.Compare(a.Prefix, b.Prefix), strings.Compare(a.Name, b.Name))
	})
	st := assemble(all)
	var problems source.Problems
	for _, l := range all {
		for _, f := range l.files {
			problems = append(problems, f.problems...)
			st.Inputs = append(st.Inputs, f.input())
		}
	}
	slices.SortStableFunc(st.Inputs, func(a, b state.Input) int { return strings.Compare(a.File, b.File) })
	return st, problems.Err()
}

func (l *loaded) read(ctx context.Context) error {
	m := &meter{ctx: ctx, report: l.Progress}
	if l.FS == nil {
		return l.readStream(m)
	}
	entries, err := walk(ctx, l.FS)
	if err != nil {
		return err
	}
	return l.readEntries(m, entries)
}

// readEntries reads files on all cores, the largest first so that none is left running alone.
func (l *loaded) readEntries(m *meter, entries []entry) error {
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.size, b.size), strings.Compare(a.path, b.path)) })
	var files []*file
	budget := int64(keptText)
	for _, e := range entries {
		if e.dir && e.err == nil {
			l.dirs = append(l.dirs, e.path)
			continue
		}
		f := l.newFile(e)
		if files = append(files, f); f.role != unrelated {
			budget -= e.size
			f.keep, m.total = budget >= 0, m.total+max(e.size, 0)
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range slices.Backward(files) {
		group.Go(func() error {
			f.read(m)
			return m.ctx.Err()
		})
	}
	l.files = append(l.files, files...)
	return group.Wait()
}

// meter counts what a source's readers read, and stops them when the context ends.
type meter struct {
	ctx            context.Context // an io.Reader has no other way to get one
	report         func(read, total int64)
	mu             sync.Mutex
	total          int64
	read, reported int64
}

func (m *meter) add(n int) {
	const step = 4 << 20
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.read += int64(n); m.read-m.reported >= step {
		m.reported = m.read
		m.report(m.read, m.total)
	}
}

// metered is one file's reader.
type metered struct {
	r    io.Reader
	m    *meter
	size int64
}

func (r *metered) Read(p []byte) (int, error) {
	if err := r.m.ctx.Err(); err != nil {
		return 0, err
	}
	if r.size > maxFileSize {
		return 0, errTooLarge()
	}
	n, err := r.r.Read(p)
	r.size += int64(n)
	r.m.add(n)
	return n, err
}

func overLimit(message string) error { return source.Problem{Code: source.ErrLimit, Message: message} }

func errTooLarge() error { return overLimit("the file is larger than the limit of 4 GiB") }

func errTooMany() error { return overLimit("there are more files than the limit of 200,000") }
