package assemble

import (
	"math/bits"
	"path"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/internal/load/walk"
)

// maxWitnesses is how many items that differ from each other every further holder of their slot is compared with.
const maxWitnesses = 8

// branch is a folder or a file that disagrees with another, and so is a capture of its own.
type branch struct {
	path, name string
	// alone says that it disagrees with the folder around it, and so takes nothing from there.
	alone bool
	// rival is the branch or file that it disagrees with, and about the slot that they disagree on.
	rival, about string
}

// rivals finds the branches of a tree.
type rivals struct {
	branches map[string]*branch
	// under has the slots that all the files in and under a folder fill, and own those that its own files do.
	under, own map[folderKey]slotSet
}

type folderKey struct {
	folder  string
	machine *machine
}

// slotSet has a bit for each slot.
type slotSet uint64

// holder is an item and what it has of one slot.
type holder struct {
	*item
	holding
	// disagrees is made when it is first needed.
	disagrees func(*item) bool
}

// findBranches returns the branches by their paths.
func findBranches(items []*item) map[string]*branch {
	type key struct {
		slotKey
		at string
	}
	r := &rivals{branches: map[string]*branch{}, under: map[folderKey]slotSet{}, own: map[folderKey]slotSet{}}
	holders, bitOf := map[key][]*holder{}, map[*slot]slotSet{}
	var keys []key
	for _, it := range slices.Backward(items) {
		for k, h := range it.holdings() {
			at := key{k, h.at}
			if holders[at] == nil {
				keys = append(keys, at)
			}
			holders[at] = append(holders[at], &holder{item: it, holding: h})
			if bitOf[k.slot] == 0 {
				bitOf[k.slot] = 1 << len(bitOf)
			}
			r.count(it, bitOf[k.slot])
		}
	}
	for _, k := range keys {
		r.compare(k.slot, holders[k])
	}
	return r.branches
}

func (r *rivals) count(it *item, bit slotSet) {
	if it.standing == noted {
		return
	}
	r.own[folderKey{it.file.Home(), it.machine}] |= bit
	for _, folder := range it.file.Folders {
		r.under[folderKey{folder, it.machine}] |= bit
	}
}

func (r *rivals) compare(s *slot, holders []*holder) {
	slices.SortStableFunc(holders, func(a, b *holder) int { return b.size - a.size })
	var witnesses []*holder
	for _, h := range holders {
		agreesWithOne := false
		for _, w := range witnesses {
			switch {
			case !areRivals(s, w, h):
			case w.disagreesWith(s, h):
				r.separate(w.item, h.item, s.name)
			default:
				agreesWithOne = true
			}
		}
		if !agreesWithOne && len(witnesses) < maxWitnesses {
			witnesses = append(witnesses, h)
		}
	}
}

// areRivals reports whether nothing but their content could choose between two holders of a slot.
func areRivals(s *slot, a, b *holder) bool {
	f, g := a.file, b.file
	switch {
	case f == g, min(a.standing, live) != min(b.standing, live):
		return false
	case a.isList && f.Bundle == g.Bundle && f.Listed != g.Listed:
		return false
	case !s.isLog:
		return true
	case f.Folder() == g.Folder():
		return f.Naming == g.Naming && f.Role == g.Role
	}
	// The logs of two dated bundles from one visit go together.
	return f.Captured.IsZero() || g.Captured.IsZero() || f.Captured.Equal(g.Captured)
}

func (h *holder) disagreesWith(s *slot, other *holder) bool {
	// The same file in two folders is the same look twice, so any difference counts.
	sameName := strings.EqualFold(path.Base(h.file.Path), path.Base(other.file.Path))
	if sameName && h.whole && other.whole && !s.isLog && h.file.Folder() != other.file.Folder() {
		return h.digest != other.digest
	}
	if h.disagrees == nil {
		h.disagrees = s.against(h.item)
	}
	return h.disagrees(other.item)
}

// separate parts two items that disagree, at the point where their paths do.
func (r *rivals) separate(a, b *item, about string) {
	shared := 0
	for shared < min(len(a.file.Folders), len(b.file.Folders)) && a.file.Folders[shared] == b.file.Folders[shared] {
		shared++
	}
	around := a.file.Folders[shared-1]
	// One that is the surrounding folder's own comes first.
	if a.depthBelow(around) > b.depthBelow(around) {
		a, b = b, a
	}
	pathA, pathB := a.branchAt(shared), b.branchAt(shared)
	switch depthA, depthB := a.depthBelow(around), b.depthBelow(around); {
	case depthA < depthB && r.isStray(a, around, pathB):
		r.mark(a, pathA, b, about).alone = true
	case depthA < depthB:
		r.mark(b, pathB, a, about).alone = true
	case depthA == inFolder && a.hasUsualName() && !b.hasUsualName():
		r.mark(b, pathB, a, about).alone = true
	case depthA == inFolder && b.hasUsualName() && !a.hasUsualName():
		r.mark(a, pathA, b, about).alone = true
	default:
		r.mark(a, pathA, b, about)
		r.mark(b, pathB, a, about)
	}
}

// How far below a folder an item lies.
const (
	inFolder = iota
	inNodeSubfolder
	inSubfolder
)

func (it *item) depthBelow(folder string) int {
	switch folder {
	case it.file.Folder():
		return inFolder
	case it.file.Home():
		return inNodeSubfolder
	}
	return inSubfolder
}

// branchAt returns the path of the item's folder at that depth, or of its file if it lies no deeper.
func (it *item) branchAt(depth int) string {
	if depth < len(it.file.Folders) {
		return it.file.Folders[depth]
	}
	return it.file.Path
}

// isStray reports whether a folder's own files show far less of the item's subject than its subfolder does.
func (r *rivals) isStray(it *item, folder, subfolder string) bool {
	own, sub := r.own[folderKey{folder, it.machine}], r.under[folderKey{subfolder, it.machine}]
	return 2*bits.OnesCount64(uint64(own)) < bits.OnesCount64(uint64(sub))
}

func (r *rivals) mark(it *item, at string, rival *item, about string) *branch {
	if r.branches[at] == nil {
		r.branches[at] = &branch{path: at, name: nameOf(it.file, at), rival: rival.start().File, about: about}
	}
	return r.branches[at]
}

func nameOf(f *walk.File, at string) string {
	if at == f.Path {
		return f.Name
	}
	return f.NameOf(at)
}
