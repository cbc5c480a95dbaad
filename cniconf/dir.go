package cniconf

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/hnskit/hnskit/internal/jsondoc"
	"github.com/hnskit/hnskit/source"
)

// Dir is a directory of CNI files. With no Files it is known to be empty.
type Dir struct {
	// Path is the directory on the node, such as C:\etc\cni\net.d, or "" if it is unknown.
	Path  string
	Files []*File
	Pos   source.Pos
}

// IsCandidate reports whether the runtime considers a file of that name at all.
func IsCandidate(name string) bool {
	ext := path.Ext(name)
	return ext == ".conf" || ext == ".conflist" || ext == ".json"
}

// ReadDir reads the candidates of a directory. A file that the runtime would
// refuse is no error here, for it may never be loaded; [File.Validate] reports it.
func ReadDir(fsys fs.FS, dir string) (*Dir, error) {
	d := &Dir{Pos: source.Pos{File: dir}}
	err := eachFile(fsys, dir, IsCandidate, func(name string, data []byte) {
		f, _ := Parse(name, data)
		d.Files = append(d.Files, f)
	})
	return d, err
}

func eachFile(fsys fs.FS, dir string, wanted func(name string) bool, read func(name string, data []byte)) error {
	entries, err := fs.ReadDir(fsys, dir)
	for _, entry := range entries {
		if entry.IsDir() || !wanted(entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		if data, readErr := readSmall(fsys, name); readErr == nil {
			read(name, data)
		} else {
			err = errors.Join(err, readErr)
		}
	}
	return err
}

// readSmall reads no more than shows that a file is too large, and never opens
// a pipe or a device, which could block for ever.
func readSmall(fsys fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errors.New("not a regular file")}
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, jsondoc.MaxSize+1))
}

// Candidates returns the files that the runtime considers, in its order: bytewise by name.
func (d *Dir) Candidates() []*File {
	files := slices.DeleteFunc(slices.Clone(d.Files), func(f *File) bool { return f.Name != "" && !IsCandidate(f.Name) })
	slices.SortStableFunc(files, func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
	return files
}

// Active returns the files that containerd loads; the first gives a pod its
// address. limit is max_conf_num, which is 1 by default, and 0 for no limit.
// There is no fallback: if one of these is invalid, nothing is loaded.
func (d *Dir) Active(limit int) []*File {
	files := d.Candidates()
	if limit > 0 && len(files) > limit {
		return files[:limit]
	}
	return files
}

// RuntimeConfig is the CNI part of containerd's config.toml, with its defaults for Windows.
type RuntimeConfig struct {
	ConfDir string
	BinDirs []string
	// MaxFiles is max_conf_num.
	MaxFiles int
	Pos      source.Pos
}

// ParseRuntimeConfig reads containerd's config.toml in any of its versions.
// Beside an error, which is [source.Problems], the result is nil.
func ParseRuntimeConfig(name string, data []byte, origin ...source.Origin) (*RuntimeConfig, error) {
	loc := source.Locate(name, origin...)
	if len(data) > jsondoc.MaxSize {
		return nil, source.Problems{jsondoc.TooLarge(loc)}
	}
	text := source.Text(data)
	var file struct {
		Plugins map[string]struct {
			CNI *struct {
				ConfDir string   `toml:"conf_dir"`
				BinDir  string   `toml:"bin_dir"`
				BinDirs []string `toml:"bin_dirs"`
				Max     *int     `toml:"max_conf_num"`
			}
		}
	}
	if err := toml.Unmarshal(text, &file); err != nil {
		line := 1
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = at.Position()
		}
		return nil, source.Problems{{Pos: loc.Pos(line), Code: source.ErrSyntax, Message: err.Error()}}
	}
	const home = `C:\Program Files\containerd\cni\`
	c := &RuntimeConfig{ConfDir: home + "conf", BinDirs: []string{home + "bin"}, MaxFiles: 1, Pos: loc.Pos(1)}
	for _, plugin := range slices.Sorted(maps.Keys(file.Plugins)) {
		cni := file.Plugins[plugin].CNI
		if cni == nil {
			continue
		}
		if cni.ConfDir != "" {
			c.ConfDir, c.Pos = cni.ConfDir, loc.Pos(lineOfKey(text, "conf_dir"))
		}
		if cni.BinDir != "" {
			c.BinDirs = []string{cni.BinDir}
		} else if len(cni.BinDirs) > 0 {
			c.BinDirs = cni.BinDirs
		}
		if cni.Max != nil {
			c.MaxFiles = *cni.Max
		}
	}
	return c, nil
}

// lineOfKey returns the first line of TOML that begins with key, or 1.
func lineOfKey(text []byte, key string) int {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if name, _, _ := bytes.Cut(line, []byte("=")); bytes.EqualFold(bytes.TrimSpace(name), []byte(key)) {
			return number
		}
	}
	return 1
}
