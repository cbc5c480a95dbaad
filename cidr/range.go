package cidr

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"

	"github.com/hnskit/hnskit/source"
)

// Range is a prefix with its owner and origin.
type Range struct {
	Prefix netip.Prefix `json:"prefix"`
	// Name is the node that holds a lease or network, or the setting that
	// gives a pod or service range. It may be empty.
	Name string     `json:"name,omitempty"`
	Pos  source.Pos `json:"pos,omitzero"`
}

// Ranges returns one nameless Range for each prefix.
func Ranges(prefixes ...netip.Prefix) []Range {
	ranges := make([]Range, len(prefixes))
	for i, p := range prefixes {
		ranges[i].Prefix = p
	}
	return ranges
}

// MustParseRanges is [Ranges] for literals. It panics on one that is not a CIDR.
func MustParseRanges(cidrs ...string) []Range {
	ranges := make([]Range, len(cidrs))
	for i, text := range cidrs {
		ranges[i].Prefix = netip.MustParsePrefix(text)
	}
	return ranges
}

// Prefixes returns the distinct masked prefixes of ranges, in order of first appearance.
func Prefixes(ranges []Range) []netip.Prefix {
	var prefixes []netip.Prefix
	seen := make(map[netip.Prefix]bool)
	for _, r := range ranges {
		if p := r.Prefix.Masked(); p.IsValid() && !seen[p] {
			seen[p], prefixes = true, append(prefixes, p)
		}
	}
	return prefixes
}

// String returns the masked prefix, followed by the name in brackets.
func (r Range) String() string {
	if r.Name == "" {
		return r.Prefix.Masked().String()
	}
	return r.Prefix.Masked().String() + " (" + r.Name + ")"
}

// Overlaps yields each range that lies in another, after the widest such other.
// Two prefixes overlap only when one holds the other, so every range in a
// conflict appears, in O(n log n) time however many conflicts there are.
func Overlaps(ranges []Range) iter.Seq2[Range, Range] {
	return func(yield func(outer, inner Range) bool) {
		var outer Range
		for _, r := range sorted(ranges) {
			if !Contains(outer.Prefix, r.Prefix) {
				outer = r
			} else if !yield(outer, r) {
				return
			}
		}
	}
}

// sorted returns the valid ranges by first address, wider ones first.
func sorted(ranges []Range) []Range {
	valid := slices.DeleteFunc(slices.Clone(ranges), func(r Range) bool { return !r.Prefix.IsValid() })
	slices.SortFunc(valid, func(a, b Range) int {
		return cmp.Or(a.Prefix.Masked().Addr().Compare(b.Prefix.Masked().Addr()),
			cmp.Compare(a.Prefix.Bits(), b.Prefix.Bits()), cmp.Compare(a.Name, b.Name), a.Pos.Compare(b.Pos))
	})
	return valid
}

// Table finds the narrowest prefix that holds an address, as a route table
// does. The zero Table is empty and ready for use.
type Table[T any] struct {
	values  map[netip.Prefix]T
	lengths []int // longest first
}

// Set stores value under p.
func (t *Table[T]) Set(p netip.Prefix, value T) {
	if !p.IsValid() {
		return
	}
	if t.values == nil {
		t.values = make(map[netip.Prefix]T)
	}
	t.values[p.Masked()] = value
	if i, found := slices.BinarySearchFunc(t.lengths, p.Bits(), func(a, b int) int { return b - a }); !found {
		t.lengths = slices.Insert(t.lengths, i, p.Bits())
	}
}

// Get returns the value stored under exactly p.
func (t *Table[T]) Get(p netip.Prefix) (T, bool) {
	value, ok := t.values[p.Masked()]
	return value, ok
}

// Lookup returns the value of the narrowest prefix that holds addr.
func (t *Table[T]) Lookup(addr netip.Addr) (T, bool) {
	for _, length := range t.lengths {
		if value, ok := t.Get(netip.PrefixFrom(addr, length)); ok {
			return value, true
		}
	}
	var zero T
	return zero, false
}
