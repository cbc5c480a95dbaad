package console

import (
	"regexp"
	"strings"
	"sync"

	"github.com/hnskit/hnskit/internal/block"
)

// manyFields is more than a script prints in its summary, which may hold a line of interest.
const manyFields = 50

// field is one property of a PowerShell object.
type field struct {
	key   string // in lower case
	value string
	line  int
}

// record is one object of a Format-List, or one row of a Format-Table.
type record []field

func (r record) get(key string) string {
	f, _ := r.find(key)
	return f.value
}

func (r record) find(key string) (field, bool) {
	for _, f := range r {
		if f.key == key {
			return f, true
		}
	}
	return field{}, false
}

func (r record) has(keys ...string) bool {
	for _, key := range keys {
		if _, ok := r.find(key); ok {
			return true
		}
	}
	return false
}

// listField cuts a line such as "Name   : value". The space before the colon tells it from prose and YAML.
func listField(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, " :")
	key = strings.TrimSpace(key)
	isWord := key != "" && !strings.ContainsFunc(key, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_'
	})
	return strings.ToLower(key), strings.TrimSpace(value), ok && isWord && (value == "" || value[0] == ' ')
}

// readRecord reads one object of a list from line i, and returns the line after it.
func (t Text) readRecord(i int) (r record, next int) {
	var value strings.Builder
	depth, margin := 0, 0
	for ; i < len(t.Lines) && t.at(i) != ""; i++ {
		line := t.at(i)
		key, start, ok := listField(line)
		switch {
		case ok && (r.has(key) || len(r) > 4*manyFields):
			return r, i // the blank line between two objects was lost
		case ok:
			value.Reset()
			value.WriteString(start)
			r, depth, margin, line = append(r, field{key: key, line: t.Lines[i].Number}), 0, Indent(t.Lines[i].Text), start
		case depth > 0 && IsElision(line) && !strings.Contains(line, "}"): // its two ends must not be joined
			r[len(r)-1].value = hiddenList
			return r, i
		case len(r) > 0 && (depth > 0 || Indent(t.Lines[i].Text) > margin):
			// A wrap drops a space after a separator, and otherwise may fall inside a word.
			if so := value.String(); strings.HasSuffix(so, ";") || strings.HasSuffix(so, ",") {
				value.WriteByte(' ')
			}
			value.WriteString(line)
		case len(r) > 0 && value.Len() == 0 && strings.ContainsAny(line[:1], "{@"): // a value that lost its indentation
			value.WriteString(line)
		default:
			return r, i
		}
		depth += strings.Count(line, "{") - strings.Count(line, "}")
		r[len(r)-1].value = value.String()
	}
	return r, i
}

func readList(t Text) (int, *block.Block) {
	first, end := t.readRecord(0)
	form := t.formOf(first)
	if form == nil && len(first) > manyFields {
		return end, nil // trying again from each of its lines would take too long
	} else if form == nil {
		return 0, nil
	}
	records := []record{first}
	for {
		r, next := t.readRecord(t.skipBlank(end))
		if other := t.formOf(r); other == nil || other.kind != form.kind {
			return end, form.read(t, records, t.at(end) == "" && !t.elided(end)) // more may follow a line that broke a record off
		}
		records, end = append(records, r), next
	}
}

var dashes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-+`) })

// readTable reads a Format-Table. A cell belongs to the column that it overlaps,
// or else the nearest, because numbers align right and can begin left of their heading.
func readTable(t Text) (int, *block.Block) {
	if rule := t.at(1); !strings.HasPrefix(rule, "--") || strings.Trim(rule, "- ") != "" {
		return 0, nil
	}
	names, spans := strings.Fields(strings.ToLower(t.Lines[0].Text)), dashes().FindAllStringIndex(t.Lines[1].Text, -1)
	heading := make(record, len(names))
	for i, name := range names {
		heading[i].key = name
	}
	form := t.formOf(heading)
	if form == nil || len(names) != len(spans) {
		return 0, nil
	}
	var records []record
	end := 2
	for ; end < len(t.Lines) && t.at(end) != "" && !t.elided(end); end++ {
		records = append(records, cells(t.Lines[end], heading, spans))
	}
	// PowerShell ends a table with a blank line, so a file that lacks one was cut.
	return end, form.read(t, records, !t.elided(end) && (end < len(t.Lines) || t.Command != ""))
}

func cells(line block.Line, heading record, spans [][]int) record {
	r := append(record(nil), heading...)
	words := strings.Fields(line.Text)
	offset, column := 0, 0
	for i, word := range words {
		start := offset + strings.Index(line.Text[offset:], word)
		offset = start + len(word)
		// A word moves on once it reaches the next column's heading.
		for column+1 < len(spans) && len([]rune(line.Text[:offset])) > spans[column+1][0] {
			column++
		}
		if len(words) == len(heading) && !strings.Contains(line.Text, "  ") {
			column = i // the paste lost its alignment
		}
		r[column].value = strings.TrimSpace(r[column].value + " " + word)
	}
	for i := range r {
		r[i].line = line.Number
	}
	return r
}

// form is a kind of PowerShell object.
type form struct {
	kind string
	read func(t Text, records []record, whole bool) *block.Block
}

func (t Text) formOf(r record) *form {
	switch {
	case len(r) < 2:
		return nil
	case r.has("destinationprefix") && r.has("nexthop"):
		return &form{"routes", netRoutes}
	case r.has("ipaddress") && r.has("interfacealias", "ifindex", "interfaceindex"):
		return &form{"addresses", netAddresses}
	case r.has("name") && r.has("interfacedescription"):
		return &form{"adapters", netAdapters}
	case r.has("fwperfimprovementchange", "currentbuild", "currentbuildnumber"):
		return &form{"registry", registryValues}
	case r.has("ipaddress") && r.has("macaddress", "virtualnetwork", "virtualnetworkname", "isremoteendpoint", "id"), r.has("ipconfigurations"):
		return &form{"endpoints", hnsObjects}
	case r.has("references", "hostcomputeendpoints", "frontendvips"):
		return &form{"load balancers", hnsObjects}
	case r.has("name") && (r.has("subnets", "ipams", "managementip") || r.has("type") && r.has("id", "addressprefix") && len(r) <= 5 || strings.HasPrefix(t.Command, "get-hnsnetwork")):
		return &form{"networks", hnsNetworks}
	case r.has("id") && r.has("compartmentid", "namespaceid"):
		return &form{"namespaces", hnsObjects}
	}
	return nil
}
