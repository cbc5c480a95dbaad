package walk

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/source"
)

// DiskFact is something that the paths or a manifest say about a machine's disk.
type DiskFact struct {
	Kind FactKind
	// File is the absent file; for any other kind, one that would lie where the fact holds.
	File File
	Pos  source.Pos
	// Names are those of the Plugins.
	Names []string
}

// FactKind is what a [DiskFact] says.
type FactKind int

// The kinds of fact.
const (
	// CNIDir and StoreDir say that such a directory exists and was read whole, even if it is empty.
	CNIDir FactKind = iota
	StoreDir
	// Absent says that a path was looked for in vain.
	Absent
	// Plugins lists all the programs in the runtime's plugin directories.
	Plugins
	// WholeDisk says that a configuration file that is not there does not exist.
	WholeDisk
)

// fileInside stands for one of the container's directories.
func (c *container) fileInside(name string) File {
	inside := path.Join(name, "x")
	f := File{Place: c.locate(inside), Name: path.Join(c.prefix, inside), Captured: c.Captured}
	if !c.Captured.IsZero() {
		f.Bundle = c.base
	}
	return f
}

// sibling stands for the file's directory: it is the file without what its own name says.
func (f *File) sibling() File {
	other := *f
	other.Role, other.Naming = Anything, Plain
	other.Backups = slices.DeleteFunc(slices.Clone(f.Backups), func(backup string) bool { return backup == f.Path })
	return other
}

func (w *walker) addDirectory(c *container, name string) {
	dir := c.fileInside(name)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dirs = append(w.dirs, dir)
}

func (w *walker) directoryFacts() (facts []DiskFact) {
	for _, f := range w.files { // an archive need not list its directories
		if !f.Role.isOpened() {
			w.dirs = append(w.dirs, f.sibling())
		}
	}
	bundles, seen := w.bundles(), map[string]bool{}
	slices.SortStableFunc(w.dirs, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	for _, f := range w.dirs {
		dir := path.Dir(f.Path)
		kind, ok := kindOfDirectory(f)
		if !ok || seen[dir] || !w.isWhole(dir) {
			continue
		}
		seen[dir] = true
		if m, ok := bundles[f.Home()]; ok {
			f.Bundle, f.Captured = m.folder(), cmp.Or(m.Created, f.Captured)
		}
		facts = append(facts, DiskFact{Kind: kind, File: f, Pos: source.Pos{File: path.Dir(f.Name)}})
	}
	return facts
}

func kindOfDirectory(inside File) (FactKind, bool) {
	dir := strings.ToLower(path.Dir(inside.Path))
	if isCNIDir(dir) {
		return CNIDir, inside.Disk != ""
	}
	return StoreDir, isStoreDir(dir) && strings.Contains(dir, "cni/networks/")
}

// noteWholeDisk remembers a source that says it leaves nothing out.
func (w *walker) noteWholeDisk(c *container) {
	if !c.Complete || c.inner != "" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wholeDisks = append(w.wholeDisks, c)
}

// wholeDiskFacts marks each such source's one machine, or each of a bundle's whose disk it has.
func (w *walker) wholeDiskFacts() (facts []DiskFact) {
	for _, c := range w.wholeDisks {
		byNode, whole := map[string]bool{}, true
		var own []DiskFact
		for _, f := range w.files {
			if !Within(f.Path, c.base) {
				continue
			}
			whole = whole && !f.SiblingsLost
			if f.Node != c.Node && f.Disk != "" && !byNode[f.Node] {
				byNode[f.Node] = true
				own = append(own, DiskFact{Kind: WholeDisk, File: f.sibling()})
			}
		}
		if len(own) == 0 {
			own = append(own, DiskFact{Kind: WholeDisk, File: c.fileInside(".")})
		}
		if whole {
			facts = append(facts, own...)
		}
	}
	return facts
}
