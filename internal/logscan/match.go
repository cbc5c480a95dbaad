package logscan

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// anchorIndex finds the rows whose anchor a line holds, in one pass over the
// line: each position's next four bytes are hashed and tested against a table.
type anchorIndex struct {
	maybe [1 << 16]bool
	rows  map[uint32][]int
	exprs []func() *regexp.Regexp
	// plain is the one result of each row that has no expression.
	plain map[int]*parsed
}

func slot(four uint32) uint16 { return uint16(four * 2654435761 >> 16) }

var anchors = sync.OnceValue(func() *anchorIndex {
	x := &anchorIndex{rows: map[uint32][]int{}, plain: map[int]*parsed{}}
	for i, r := range rows {
		four := binary.LittleEndian.Uint32([]byte(r.anchor))
		x.maybe[slot(four)], x.rows[four] = true, append(x.rows[four], i)
		if r.expr == "" {
			x.plain[i] = &parsed{row: &rows[i], index: i, written: byProgram}
		}
		// Most runs need few of the expressions, so each is compiled on first use.
		x.exprs = append(x.exprs, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(r.expr) }))
	}
	return x
})

// candidates appends the rows whose anchor is in line, in table order.
func (x *anchorIndex) candidates(found []int, line []byte) []int {
	for rest := line; len(rest) >= 4; rest = rest[1:] {
		if four := binary.LittleEndian.Uint32(rest); x.maybe[slot(four)] {
			for _, i := range x.rows[four] {
				if anchor := rows[i].anchor; len(rest) >= len(anchor) && string(rest[:len(anchor)]) == anchor && !slices.Contains(found, i) {
					found = append(found, i)
				}
			}
		}
	}
	slices.Sort(found)
	return found
}

// match is a line that a row matched.
type match struct {
	*parsed
	pos  source.Pos
	time state.LogTime
}

// parsed is the part of a match that depends on the message alone.
type parsed struct {
	row     *row
	index   int
	text    string
	names   []string
	groups  []string
	written writer
	// failure is the row's signal, without its place and count.
	failure state.Signal
}

// unescape removes one level of the escaping that structured logs add, and what web pages make of quotes.
var unescape = strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, `\\\\`, `\`, `\\`, `\`,
	"“", `"`, "”", `"`, "‘", "'", "’", "'", "&quot;", `"`, "&#39;", "'", "\u00a0", " ")

func (x *anchorIndex) parse(candidates []int, message []byte) *parsed {
	text := unescape.Replace(string(message))
	for _, cleanUp := range cleanUps {
		text, _, _ = strings.Cut(text, cleanUp)
	}
	for _, i := range candidates {
		re := x.exprs[i]()
		if groups := re.FindStringSubmatch(text); groups != nil && rows[i].program == "" {
			return nil
		} else if groups != nil {
			p := &parsed{row: &rows[i], index: i, text: text, names: re.SubexpNames(), groups: groups}
			p.readFailure()
			return p
		}
	}
	return nil
}

func (p *parsed) get(name string) string {
	for i, group := range p.groups {
		if p.names[i] == name && group != "" {
			return group
		}
	}
	return ""
}

func (p *parsed) number(name string) int {
	n, _ := strconv.Atoi(p.get(name)) // an absent group gives 0
	return n
}

func (p *parsed) addr() netip.Addr {
	addr, _ := netip.ParseAddr(p.get("addr"))
	return addr
}

func (p *parsed) prefix(name string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(p.get(name))
	return prefix.Masked()
}

// observed returns value as seen on the matched line, or an unknown Fact if it is zero.
func observed[T comparable](m match, value T) source.Fact[T] {
	var zero T
	if value == zero {
		return source.Fact[T]{}
	}
	return source.At(value, m.pos)
}

// IsStartUp reports whether a line is one with which a program or its launcher starts.
func IsStartUp(line []byte) bool {
	return bytes.Contains(line, []byte("] FLAG: --")) ||
		slices.ContainsFunc(anchors().candidates(nil, line), func(i int) bool { return rows[i].stage != 0 })
}
