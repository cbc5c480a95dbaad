package console

import (
	"bytes"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/psvalue"
	"github.com/hnskit/hnskit/source"
)

// structured lists the properties whose value is a list or an object. Shown
// blank, it is hidden rather than empty.
var structured = []string{"subnets", "ipams", "policies", "references", "hostcomputeendpoints", "portmappings", "ipconfigurations"}

// hnsObjects writes the records as JSON on their own lines, so that the one HNS reader reads them.
func hnsObjects(t Text, records []record, whole bool) *block.Block {
	json, line := []byte{'['}, t.Lines[0].Number
	moveTo := func(target int) {
		json, line = append(json, bytes.Repeat([]byte{'\n'}, max(target-line, 0))...), max(target, line)
	}
	for _, r := range records {
		json = psvalue.Separate(json)
		moveTo(r[0].line)
		json = append(json, '{')
		for _, f := range r {
			cutShort := !strings.HasPrefix(f.value, "{") && psvalue.IsHidden(f.value)
			if cutShort || f.value == "" && slices.Contains(structured, f.key) {
				whole = whole && !cutShort
				continue
			}
			json = psvalue.Separate(json)
			moveTo(f.line)
			json = psvalue.AppendJSON(append(psvalue.Quote(json, f.key), ':'), f.value)
		}
		json = append(json, '}')
	}
	// Console text is often mangled on its way. What does not parse makes the list incomplete, and no more.
	snapshot, _ := hnsmodel.Read(t.File, bytes.NewReader(append(json, ']')), source.FromLine(t.Lines[0].Number))
	b := t.windowsBlock("HNS console output")
	if b.Node.HNS = *snapshot; !whole {
		b.Incomplete()
	}
	return b
}

// hiddenList is a value whose items are unknown.
const hiddenList = "{System.Object[]}"

// hnsNetworks marks as hidden the subnets that a selection of properties leaves out.
func hnsNetworks(t Text, records []record, whole bool) *block.Block {
	for i, r := range records {
		if !r.has("subnets", "ipams", "addressprefix") {
			records[i] = append(r, field{key: "subnets", value: hiddenList, line: r[len(r)-1].line})
		}
	}
	return hnsObjects(t, records, whole)
}

var guid = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`)
})

const allHidden = hnsmodel.HiddenAddresses | hnsmodel.HiddenPolicies | hnsmodel.HiddenDetails

// hnsdiagSection names the table that a heading begins, or returns "".
func hnsdiagSection(heading string) string {
	if !strings.Contains(heading, "ID") {
		return ""
	}
	return map[string]string{
		"name id": "networks", "name id virtual network name": "endpoints",
		"id | endpoint ids": "namespaces", "id | virtual ips | direct ip ids": "loadbalancers",
	}[strings.ToLower(strings.Join(strings.Fields(heading), " "))]
}

func readHNSDiag(t Text) (int, *block.Block) {
	if key, value, ok := listField(t.at(0)); ok && key == "endpoint" && guid().MatchString(value) {
		return readHNSDiagBlocks(t)
	}
	b := t.windowsBlock("hnsdiag output")
	end := 0
	for i := 0; ; i = t.skipBlank(end) {
		if strings.HasSuffix(t.at(i), "s:") {
			i++ // the title, which a listing of one kind lacks
		}
		section := hnsdiagSection(t.at(i))
		if section == "" || strings.HasPrefix(t.at(i+1), "--") {
			return end, b
		}
		start := t.pos(i)
		for i++; guid().MatchString(t.at(i)); i++ {
			hnsdiagRow(&b.Node.HNS, section, t.at(i), t.pos(i))
		}
		end = i
		whole, s := t.at(i) == "" && !t.elided(i), &b.Node.HNS
		switch section {
		case "networks":
			s.Networks.Complete, s.Networks.Pos = whole, start
		case "endpoints":
			s.Endpoints.Complete, s.Endpoints.Pos = whole, start
		case "namespaces":
			s.Namespaces.Complete, s.Namespaces.Pos = whole, start
		default:
			s.LoadBalancers.Complete, s.LoadBalancers.Pos = whole, start
		}
	}
}

// hnsdiagRow reads around the GUID, since names hold spaces and push the columns aside.
func hnsdiagRow(s *hnsmodel.Snapshot, section, row string, pos source.Pos) {
	at := guid().FindStringIndex(row)
	before, id, after := strings.TrimSpace(row[:at[0]]), hnsmodel.ParseID(row[at[0]:at[1]]), strings.TrimSpace(row[at[1]:])
	var others []hnsmodel.ID
	for _, other := range guid().FindAllString(after, -1) {
		others = append(others, hnsmodel.ParseID(other))
	}
	switch section {
	case "networks":
		s.Networks.Add(&hnsmodel.Network{ID: id, Name: before, Hidden: allHidden, Pos: pos}, pos)
	case "endpoints":
		s.Endpoints.Add(&hnsmodel.Endpoint{ID: id, Name: before, NetworkName: after, Hidden: allHidden, Pos: pos}, pos)
	case "namespaces":
		s.Namespaces.Add(&hnsmodel.Namespace{ID: id, Endpoints: others, Pos: pos}, pos)
	default:
		lb := &hnsmodel.LoadBalancer{ID: id, Backends: others, Hidden: hnsmodel.HiddenPolicies | hnsmodel.HiddenDetails, Pos: pos}
		for word := range strings.FieldsSeq(after) {
			if addr, err := netip.ParseAddr(word); err == nil {
				lb.Frontends = append(lb.Frontends, addr)
			}
		}
		s.LoadBalancers.Add(lb, pos)
	}
}

func readHNSDiagBlocks(t Text) (int, *block.Block) {
	b := t.windowsBlock("hnsdiag output")
	var e *hnsmodel.Endpoint
	end := 0
	for i := 0; i < len(t.Lines); i = t.skipBlank(end) {
		label, value, _ := strings.Cut(t.at(i), " :")
		value = strings.TrimSpace(value)
		switch label = strings.TrimSpace(label); {
		case label == "Endpoint":
			e = &hnsmodel.Endpoint{ID: hnsmodel.ParseID(value), Hidden: allHidden, Pos: t.pos(i)}
			b.Node.HNS.Endpoints.Add(e, e.Pos)
		case e == nil:
			return 0, nil
		case label == "Name":
			e.Name = value
		case label == "IP Address":
			if addr, err := netip.ParseAddr(value); err == nil {
				e.Addrs, e.Hidden = append(e.Addrs, cidr.Single(addr)), e.Hidden&^hnsmodel.HiddenAddresses
			}
		default:
			b.Node.HNS.Endpoints.Complete = !t.elided(i)
			return end, b
		}
		end = i + 1
	}
	b.Node.HNS.Endpoints.Complete = true
	return end, b
}
