package hnskit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/hnskit/hnskit/internal/load"
	"github.com/hnskit/hnskit/internal/load/walk"
	"github.com/hnskit/hnskit/state"
)

// Load reads every file of a tree that it recognises, whatever its name or place,
// and those inside any zip or tar. Older captures, backups and notes never outweigh
// what is in effect; [state.State.Notices] says what was set aside or split off.
//
// The State is never nil. If only some files could not be read, the State holds
// the rest and the error is a [source.Problems] with the file and line of each;
// a check then lists them too. Any other error means that nothing was loaded.
// A configuration file that the node itself would refuse is no error here: that is a finding.
func Load(ctx context.Context, fsys fs.FS, opts ...Option) (*state.State, error) {
	return LoadAll(ctx, FromFS(fsys, opts...))
}

// LoadReader is [Load] for one stream: a file, pasted text, a zip or a tar.gz.
// name is used in positions, and as a hint at the content.
func LoadReader(ctx context.Context, name string, r io.Reader, opts ...Option) (*state.State, error) {
	return LoadAll(ctx, FromReader(name, r, opts...))
}

// LoadAll is [Load] for several sources, which fill one State. Their order does not
// matter, and a file that two of them hold is read once.
func LoadAll(ctx context.Context, sources ...Source) (*state.State, error) {
	opened := make([]walk.Source, len(sources))
	for i, s := range sources {
		opened[i] = s.source
		if s.path == "" {
			continue
		}
		file, err := s.open(&opened[i])
		if err != nil {
			return new(state.State), err
		}
		defer file.Close()
	}
	return load.Load(ctx, opened...)
}

// Source is something to load.
type Source struct {
	source walk.Source
	path   string
}

// FromFS returns the source for a tree of files.
func FromFS(fsys fs.FS, opts ...Option) Source {
	return Source{source: walk.Source{FS: fsys}}.with(opts)
}

// FromReader returns the source for a stream, as for [LoadReader].
func FromReader(name string, r io.Reader, opts ...Option) Source {
	return Source{source: walk.Source{Reader: r, Name: name}}.with(opts)
}

// FromPath returns the source for a file, a directory, a zip or a tar.gz.
// Positions are relative to a directory or archive, and a file's base name.
func FromPath(name string, opts ...Option) Source {
	return Source{path: filepath.Clean(name)}.with(opts)
}

func (s Source) with(opts []Option) Source {
	for _, opt := range opts {
		opt(&s)
	}
	return s
}

func (s Source) open(into *walk.Source) (io.Closer, error) {
	file, err := os.Open(s.path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	location, absErr := filepath.Abs(s.path)
	if err != nil || absErr != nil {
		return nil, fmt.Errorf("%s: %w", s.path, errors.Join(err, absErr, file.Close()))
	}
	if info.IsDir() {
		into.FS = os.DirFS(s.path)
	} else {
		into.Reader, into.Name, location = file, info.Name(), filepath.Dir(location)
	}
	into.Location = path.Join("/", filepath.ToSlash(location))
	return file, nil
}

// Option says something about a source that its content cannot.
type Option func(*Source)

// OnNode says that the source's files describe the named node, apart from any under nodes/.
func OnNode(name string) Option { return func(s *Source) { s.source.Node = name } }

// AsDisk says that the source's root is a Windows node's C:\. Files then lie
// where the node's programs read them, so an encoding that those refuse is an error.
func AsDisk() Option { return func(s *Source) { s.source.Disk = true } }

// Complete says that the source holds all of the node's configuration, so a
// file that it lacks does not exist.
func Complete() Option { return func(s *Source) { s.source.Complete = true } }

// CapturedAt gives the time at which the files were collected. Objects that
// changed around or after it then count as a rollout. A bundle's manifest says this itself.
func CapturedAt(t time.Time) Option { return func(s *Source) { s.source.Captured = t } }

// WithPrefix puts a directory before each file's name in positions, to tell several sources apart.
func WithPrefix(dir string) Option {
	return func(s *Source) { s.source.Prefix = filepath.ToSlash(dir) }
}

// WithProgress has report called every few megabytes, one call at a time, with
// the bytes read so far and the total, which is 0 if it is unknown.
func WithProgress(report func(read, total int64)) Option {
	return func(s *Source) { s.source.Progress = report }
}
