package load

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

const (
	// An archive may expand maxRatio times, once it is past freeExpansion. HNS dumps in UTF-16 reach about 100.
	maxRatio      = 400
	freeExpansion = 64 << 20
	// maxPipedZip bounds a zip that is not a file, since its index is at its end.
	maxPipedZip = 512 << 20
)

func errExpands() error { return overLimit("the archive expands more than the limit of 400 times") }

// walk lists a tree. It follows a link only to a regular file, so loops and pipes cannot hang it.
func walk(ctx context.Context, fsys fs.FS) (entries []entry, err error) {
	err = fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case len(entries) >= maxEntries:
			return errTooMany()
		case err != nil && name == ".":
			return err
		case err != nil:
			entries = append(entries, entry{path: name, dir: true, err: err})
		case d.IsDir() && d.Name() == ".git":
			return fs.SkipDir
		case d.IsDir():
			entries = append(entries, entry{path: name, dir: true})
		default:
			entries = append(entries, statEntry(fsys, name, d))
		}
		return nil
	})
	return entries, err
}

func statEntry(fsys fs.FS, name string, d fs.DirEntry) entry {
	info, err := d.Info()
	if d.Type()&fs.ModeSymlink != 0 {
		info, err = fs.Stat(fsys, name)
	}
	e := entry{path: name, err: err}
	if err == nil && info.Mode().IsRegular() {
		e.size, e.open = info.Size(), func() (io.ReadCloser, error) { return fsys.Open(name) }
	}
	return e
}

// cleanName normalises an archive's name, which Compress-Archive writes with backslashes.
func cleanName(name string) (clean string, isDir bool) {
	name = strings.ReplaceAll(name, `\`, "/")
	return path.Clean("/" + name)[1:], strings.HasSuffix(name, "/")
}

// sized is a stream that allows random access, as a regular file does.
type sized interface {
	io.ReaderAt
	io.Seeker
}

func (l *loaded) readStream(m *meter) error {
	size := int64(-1)
	file, seekable := l.Reader.(sized)
	if seekable {
		size, seekable = remaining(file)
	}
	in := bufio.NewReader(l.Reader)
	magic, _ := in.Peek(4) // a read error comes again with the next read
	switch {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")), bytes.HasPrefix(magic, []byte("PK\x05\x06")):
		if !seekable {
			data, err := io.ReadAll(io.LimitReader(&metered{r: in, m: m}, maxPipedZip+1))
			if err == nil && len(data) > maxPipedZip {
				err = overLimit("a piped zip is larger than the limit of 512 MiB; give it as a file")
			}
			if err != nil {
				return fmt.Errorf("%s: %w", l.Name, err)
			}
			file, size = bytes.NewReader(data), int64(len(data))
		}
		return l.readZip(m, file, size)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		packed := &metered{r: in, m: &meter{ctx: m.ctx}}
		unpacked, err := gzip.NewReader(packed)
		if err != nil {
			return fmt.Errorf("%s: %w", l.Name, err)
		}
		in, size = bufio.NewReader(&expansion{r: unpacked, packed: packed}), -1
	}
	if head, _ := in.Peek(262); bytes.HasSuffix(head, []byte("ustar")) {
		return l.readTar(m, in)
	}
	return l.readEntries(m, []entry{{path: l.Name, size: size, open: func() (io.ReadCloser, error) { return io.NopCloser(in), nil }}})
}

// remaining returns the size of a stream that is at its start.
func remaining(s io.Seeker) (size int64, ok bool) {
	if at, err := s.Seek(0, io.SeekCurrent); err != nil || at != 0 {
		return -1, false
	}
	size, err := s.Seek(0, io.SeekEnd)
	if _, back := s.Seek(0, io.SeekStart); err != nil || back != nil {
		return -1, false
	}
	return size, true
}

// expansion stops a gzip stream that grows beyond the limit.
type expansion struct {
	r      io.Reader
	packed *metered
	size   int64
}

func (e *expansion) Read(p []byte) (int, error) {
	if e.size > freeExpansion && e.size/maxRatio > e.packed.size {
		return 0, errExpands()
	}
	n, err := e.r.Read(p)
	e.size += int64(n)
	return n, err
}

func (l *loaded) readZip(m *meter, r io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked, so any name is safe
		return fmt.Errorf("%s: %w", l.Name, err)
	}
	if len(archive.File) > maxEntries {
		return fmt.Errorf("%s: %w", l.Name, errTooMany())
	}
	var entries []entry
	var total int64
	for _, f := range archive.File {
		e := entry{size: int64(min(f.UncompressedSize64, maxFileSize+1))}
		if e.path, e.dir = cleanName(f.Name); f.Mode().IsRegular() {
			e.open = f.Open // which holds the file to the size that it declares
		}
		if l.locate(e.path).role != unrelated {
			total += e.size
		}
		entries = append(entries, e)
	}
	if total > freeExpansion && total/maxRatio > size {
		return fmt.Errorf("%s: %w", l.Name, errExpands())
	}
	l.Location = ""
	return l.readEntries(m, entries)
}

func (l *loaded) readTar(m *meter, r io.Reader) error {
	archive, budget := tar.NewReader(r), int64(keptText)
	l.Location = ""
	for count := 0; m.ctx.Err() == nil; count++ {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && count >= maxEntries:
			err = errTooMany()
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			// The files so far stand, but no directory can be trusted to be whole.
			l.files = append(l.files, l.damaged(err))
			return m.ctx.Err()
		}
		e := entry{size: header.Size}
		if e.path, _ = cleanName(header.Name); header.Typeflag == tar.TypeDir {
			l.dirs = append(l.dirs, e.path)
			continue
		}
		if header.Typeflag == tar.TypeReg {
			e.open = func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }
		}
		f := l.newFile(e)
		if f.role != unrelated && e.size <= smallFile {
			budget -= e.size
		}
		f.keep = budget >= 0
		f.read(m)
		l.files = append(l.files, f)
	}
	return m.ctx.Err()
}

// damaged stands for an archive that could not be read to its end.
func (l *loaded) damaged(err error) *file {
	f := &file{name: l.Name, place: place{role: brokenArchive}}
	f.fail("archive", err)
	return f
}
