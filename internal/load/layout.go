package load

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/bundle"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// readLayout applies what a source's paths and manifest say, and returns its blocks.
func (a *assembler) readLayout(l *loaded) (items []*item) {
	doubtful := l.applyManifests(a)
	if slices.ContainsFunc(l.files, func(f *file) bool { return f.role == brokenArchive }) {
		doubtful["*"] = true
	}
	for _, f := range l.files {
		if len(f.problems) > 0 && f.dir {
			doubtful[f.path] = true
		} else if len(f.problems) > 0 {
			doubtful[path.Dir(f.path)] = true
		}
	}
	trusted := func(dir string) bool { return !doubtful[dir] && !doubtful["*"] }
	for _, dir := range l.presentDirs() {
		if trusted(dir) {
			items = append(items, l.directory(dir)...)
		}
	}
	for _, f := range l.files {
		// A directory that was read in part would misstate what the runtime or host-local sees.
		if (f.role == cniFile || f.role == reservationFile) && !trusted(path.Dir(f.path)) {
			continue
		}
		for _, it := range f.items {
			if n := it.Node; n != nil {
				n.OS = cmp.Or(f.os, n.OS)
				if f.role == reservationFile {
					n.Stores[0].Network, n.Stores[0].Pos = l.dirName(path.Dir(f.path)), source.Pos{File: path.Dir(f.name)}
				}
			}
			items = append(items, it)
		}
	}
	items = withoutStrayCNIFiles(items)
	if l.Complete && len(doubtful) == 0 {
		items = append(items, l.completeMarkers()...)
	}
	return append(items, l.plugins(items)...)
}

// completeMarkers marks the source's one machine, or each of a bundle's whose disk it has.
func (l *loaded) completeMarkers() (markers []*item) {
	marked := map[string]bool{}
	for _, f := range l.files {
		if f.node != l.Node && f.disk != "" && !marked[f.node] {
			marked[f.node], markers = true, append(markers, l.marker(&state.Node{Complete: true}, f.path))
		}
	}
	if len(markers) == 0 {
		markers = append(markers, l.marker(&state.Node{Complete: true}, "x"))
	}
	return markers
}

// dirName returns the name of one of the source's directories, which for its root only its location tells.
func (l *loaded) dirName(dir string) string { return path.Base(path.Join(l.Location, dir)) }

// marker is a block that stands for what the paths say about the machine that a file would belong to.
func (l *loaded) marker(n *state.Node, name string) *item {
	f := l.newFile(entry{path: name})
	n.OS = cmp.Or(n.OS, f.os)
	f.items = []*item{{Block: &block.Block{Node: n}, file: f}}
	return f.items[0]
}

func (l *loaded) presentDirs() []string {
	dirs := slices.Clone(l.dirs)
	for _, f := range l.files {
		if f.role == storeMarker || f.role == unrelated && l.FS != nil {
			dirs = append(dirs, path.Dir(f.path))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// directory returns the block for a CNI or host-local directory, which says something even when empty.
func (l *loaded) directory(dir string) []*item {
	lower, inside := strings.ToLower(path.Join(l.Location, dir)), path.Join(dir, "x")
	pos, disk := source.Pos{File: path.Join(l.Prefix, dir)}, l.locate(inside).disk
	switch {
	case isCNIDir(lower) && disk != "":
		content := &cniconf.Dir{Path: disk.Dir().String(), Pos: pos}
		return []*item{l.marker(&state.Node{CNIDirs: []state.File[cniconf.Dir]{{Content: content, Path: disk.Dir()}}}, inside)}
	case isStoreDir(lower) && strings.Contains(lower, "cni/networks/"):
		return []*item{l.marker(&state.Node{Stores: []*cniconf.Store{{Network: l.dirName(dir), Pos: pos}}}, inside)}
	}
	return nil
}

// withoutStrayCNIFiles drops the templates and Linux copies that installers
// leave on a disk, unless they lie where containerd's configuration points.
func withoutStrayCNIFiles(items []*item) []*item {
	named, usual := map[string]installer.Path{}, map[string]bool{}
	for _, it := range items {
		if it.Node != nil && it.Node.Containerd != nil {
			named[it.file.node] = installer.ParsePath(it.Node.Containerd.ConfDir)
		}
		usual[it.file.node] = usual[it.file.node] || it.file.role == cniFile
	}
	return slices.DeleteFunc(items, func(it *item) bool {
		f := it.file
		if it.Node == nil || len(it.Node.CNIDirs) == 0 || f.role == cniFile || f.disk == "" || it.Kind == "" {
			return false
		}
		inNamedDir := f.disk.Dir().Equal(named[f.node])
		return !cniconf.IsCandidate(path.Base(f.path)) || !inNamedDir && (usual[f.node] || strings.HasPrefix(path.Base(f.path), "cni-conf"))
	})
}

// plugins returns the listing of each node's plugin directory: the one that
// containerd's configuration names, or without one all that are present.
func (l *loaded) plugins(items []*item) (listings []*item) {
	named := map[string][]string{}
	for _, it := range items {
		if it.Node != nil && it.Node.Containerd != nil {
			named[it.file.node] = it.Node.Containerd.BinDirs
		}
	}
	byNode := map[string]*state.Node{}
	for _, f := range l.files {
		isNamed := func(dir string) bool { return installer.ParsePath(dir).Equal(f.disk.Dir()) }
		if f.role != pluginFile || named[f.node] != nil && !slices.ContainsFunc(named[f.node], isNamed) {
			continue
		}
		if byNode[f.node] == nil {
			byNode[f.node] = &state.Node{CNIBinaries: source.All[string]()}
			listings = append(listings, l.marker(byNode[f.node], f.path))
		}
		byNode[f.node].CNIBinaries.Add(path.Base(f.path), source.Pos{File: path.Dir(f.name)})
	}
	return listings
}

// applyManifests checks the files against each manifest and records what it says
// is absent. It returns the directories that lack or have a damaged file.
func (l *loaded) applyManifests(a *assembler) (doubtful map[string]bool) {
	doubtful = map[string]bool{}
	byPath := map[string]*file{}
	for _, f := range l.files {
		byPath[f.path] = f
	}
	for _, m := range slices.Clone(l.files) {
		if m.role == manifestFile && len(m.problems) > 0 {
			doubtful["*"] = true
			for _, f := range l.files {
				f.distrust()
			}
		}
		if m.manifest == nil {
			continue
		}
		root := path.Dir(m.path)
		for _, listed := range m.manifest.Files {
			l.checkListed(byPath[path.Join(root, listed.Path)], path.Join(root, listed.Path), listed, doubtful)
		}
		for _, dir := range m.manifest.Directories {
			l.dirs = append(l.dirs, path.Join(root, dir))
		}
		l.recordAbsent(a, m, root)
	}
	return doubtful
}

func (l *loaded) checkListed(f *file, name string, listed bundle.File, doubtful map[string]bool) {
	switch {
	case f == nil: // someone left it out, so it is unknown
		doubtful[path.Dir(name)] = true
	case f.size >= 0 && f.size < listed.Size:
		f.problems = nil
		f.problems.Add(f.start(), source.ErrSyntax, "the file is cut off: it has %d bytes, and the manifest says %d", f.size, listed.Size)
		// A dump's objects stand; the last line of anything else may be misread.
		f.items = slices.DeleteFunc(f.items, func(it *item) bool { return it.Kind != "HNS dump" && it.Kind != "Kubernetes objects" })
		f.distrust()
	default:
		f.captured = listed.Time
	}
}

func (l *loaded) recordAbsent(a *assembler, m *file, root string) {
	for _, absent := range m.manifest.Absent {
		if at := l.locate(path.Join(root, absent)); at.node != "" && at.disk != "" {
			n := a.machineNamed(at.node).node
			if n.Absent == nil {
				n.Absent = map[installer.Path]source.Pos{}
			}
			n.Absent[at.disk], n.OS = m.lineOf(`"`+absent+`"`), at.os
		}
	}
	for _, node := range slices.Sorted(maps.Keys(m.manifest.Plugins)) {
		list := source.All(m.manifest.Plugins[node]...)
		list.Pos = m.lineOf(`"plugins"`)
		a.machineNamed(node).node.CNIBinaries = list
	}
}

// lineOf returns where text first stands in the file, or its start.
func (f *file) lineOf(text string) source.Pos {
	before, _, found := bytes.Cut(f.text, []byte(text))
	if !found {
		return f.start()
	}
	return source.Pos{File: f.name, Line: 1 + bytes.Count(before, []byte("\n"))}
}

// stampCaptures records when HNS was dumped and the cluster listed: the earliest
// time of any of their files, since a change after that may be missing from one.
func (a *assembler) stampCaptures(sources []*loaded) {
	stamp := func(captured *time.Time, t time.Time) {
		if !t.IsZero() && (captured.IsZero() || t.Before(*captured)) {
			*captured = t
		}
	}
	for _, l := range sources {
		for _, f := range l.files {
			if f.captured.IsZero() {
				f.captured = l.Captured
			}
			if slices.ContainsFunc(f.items, func(it *item) bool { return it.Kind == "Kubernetes objects" }) {
				stamp(&a.clusters[0].Cluster.Captured, f.captured)
			}
		}
	}
	for _, m := range a.clusters[0].machines {
		for _, it := range m.items {
			if strings.Contains(it.Kind, "HNS") {
				stamp(&m.node.Captured, it.file.captured)
			}
		}
	}
}
