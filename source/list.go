package source

// List is a collection that may have been seen in part. The zero List means
// "not collected".
type List[T any] struct {
	Items []T `json:"items"`
	// Complete says that nothing exists beyond Items. Only then does a missing
	// item prove an absence.
	Complete bool `json:"complete"`
	// Pos is where the listing begins.
	Pos Pos `json:"pos,omitzero"`
}

// All returns the complete list of the given items. With none, it is known to be empty.
func All[T any](items ...T) List[T] { return List[T]{Items: items, Complete: true} }

// Known reports whether anything is known: some items, or that there are none.
func (l List[T]) Known() bool { return l.Complete || len(l.Items) > 0 }

// Add appends an item that was read at pos.
func (l *List[T]) Add(item T, pos Pos) {
	if !l.Pos.IsValid() {
		l.Pos = pos
	}
	l.Items = append(l.Items, item)
}
