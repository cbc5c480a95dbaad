package flannelcfg

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/internal/jsondoc"
	"github.com/hnskit/hnskit/internal/words"
	"github.com/hnskit/hnskit/source"
)

// The keys of subnet.env, for [SubnetEnv.Pos].
const (
	KeyNetwork     = "FLANNEL_NETWORK"
	KeySubnet      = "FLANNEL_SUBNET"
	KeyIPv6Network = "FLANNEL_IPV6_NETWORK"
	KeyIPv6Subnet  = "FLANNEL_IPV6_SUBNET"
	KeyMTU         = "FLANNEL_MTU"
	KeyIPMasq      = "FLANNEL_IPMASQ"
)

// SubnetEnv is the file in which flanneld tells the CNI plugin this node's
// subnet. Zero fields are absent.
type SubnetEnv struct {
	Networks []netip.Prefix // one, except under flannel v0.21 to v0.23
	// Subnet is in gateway form, such as 10.244.4.1/24. Mask it before comparing.
	Subnet       netip.Prefix
	IPv6Networks []netip.Prefix
	IPv6Subnet   netip.Prefix
	MTU          int
	IPMasq       bool

	start   source.Pos
	keys    map[string]source.Pos
	other   []string // lines with keys that this package does not know
	refused source.Problems
}

// NewSubnetEnv returns what flanneld writes for a node with the given leases,
// one for each IP family. For vxlan, mtu is the interface's less 50.
func NewSubnetEnv(s Settings, mtu int, leases ...netip.Prefix) *SubnetEnv {
	e := &SubnetEnv{MTU: mtu}
	for _, lease := range leases {
		gateway := netip.PrefixFrom(cidr.Gateway(lease), lease.Bits())
		if lease.Addr().Is4() {
			e.Networks, e.Subnet = []netip.Prefix{s.Network}, gateway
		} else {
			e.IPv6Networks, e.IPv6Subnet = []netip.Prefix{s.IPv6Network}, gateway
		}
	}
	return e
}

// ParseSubnetEnv reads a subnet.env. The result is never nil: beside an error,
// which is [source.Problems], it holds all that could be read.
func ParseSubnetEnv(name string, data []byte, origin ...source.Origin) (*SubnetEnv, error) {
	loc := source.Locate(name, origin...)
	e := &SubnetEnv{start: loc.Pos(1), keys: map[string]source.Pos{}}
	if len(data) > jsondoc.MaxSize {
		e.refused = source.Problems{jsondoc.TooLarge(loc)}
		return e, e.refused
	}
	var problems source.Problems
	last := map[string]source.Problems{} // the last line of a key is the one that counts
	number := 0
	for line := range strings.Lines(string(source.Text(data))) {
		number++
		e.readLine(strings.TrimRight(line, "\r\n"), loc.Pos(number), last)
	}
	// A UTF-8 mark spoils only the first line, which may be a comment.
	firstLine, _, _ := bytes.Cut(data, []byte("\n"))
	if mark := source.ByteOrderMark(data); mark == "UTF-16" || mark != "" && bytes.Contains(firstLine, []byte("FLANNEL_")) {
		e.refused.Add(e.start, source.ErrEncoding, "the file is saved as %s", mark)
	}
	for _, key := range []string{KeyNetwork, KeySubnet, KeyIPv6Network, KeyIPv6Subnet, KeyMTU, KeyIPMasq} {
		e.refused = append(e.refused, last[key]...)
		for _, p := range last[key] {
			if p.Code == source.ErrValue {
				problems = append(problems, p)
			}
		}
	}
	return e, problems.Err()
}

// readLine reads a line as its author meant it, and notes where the CNI
// plugin, which trims and unquotes nothing, would read it otherwise.
func (e *SubnetEnv) readLine(line string, pos source.Pos, last map[string]source.Problems) {
	rawKey, rawValue, hasValue := strings.Cut(line, "=")
	key := strings.ToUpper(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(rawKey), "export ")))
	value, _, _ := strings.Cut(rawValue, " #")
	value = strings.Trim(strings.TrimSpace(value), `"'`)
	earlier, seen := last[key]
	if rawKey != key && seen && len(earlier) == 0 {
		return // the plugin passes over this line, and has a good one
	}
	known, err := e.set(key, value)
	if !known {
		if hasValue && !strings.ContainsAny(rawKey, " \t") {
			e.other = append(e.other, line)
		}
		return
	}
	var problems source.Problems
	switch {
	case err != nil || !hasValue:
		problems.Add(pos, source.ErrValue, "%s has the unusable value %.60q", key, rawValue)
	case rawKey != key:
		problems.Add(pos, source.ErrSyntax, "the CNI plugin passes over %.60q: a line must begin with exactly %s=", rawKey, key)
	case rawValue != value && key != KeyIPMasq:
		problems.Add(pos, source.ErrSyntax, "the CNI plugin takes quotes, spaces and comments as part of %s: %.60q", key, rawValue)
	}
	e.keys[key], last[key] = pos, problems
}

func (e *SubnetEnv) set(key, value string) (known bool, err error) {
	switch key {
	case KeyNetwork:
		e.Networks, err = cidr.ParseList(value)
	case KeyIPv6Network:
		e.IPv6Networks, err = cidr.ParseList(value)
	case KeySubnet:
		e.Subnet, err = netip.ParsePrefix(value)
	case KeyIPv6Subnet:
		e.IPv6Subnet, err = netip.ParsePrefix(value)
	case KeyMTU:
		var mtu uint64
		mtu, err = strconv.ParseUint(value, 10, 31)
		e.MTU = int(mtu)
	case KeyIPMasq:
		e.IPMasq = value == "true"
	default:
		return false, nil
	}
	if value == "" && key != KeyIPMasq {
		err = source.ErrValue
	}
	return true, err
}

// Pos returns where a key stands, or the start of the file if it is absent.
func (e *SubnetEnv) Pos(key string) source.Pos {
	if pos, ok := e.keys[key]; ok {
		return pos
	}
	return e.start
}

// Validate returns all that flannel's CNI plugin would refuse on the given
// system, as [source.Problems]. For a parsed file that includes faults of its
// bytes; to judge an edit, parse what Marshal returns.
func (e *SubnetEnv) Validate(os source.OS) error {
	problems := slices.Clone(e.refused)
	var missing []string
	need := func(key string, set bool) {
		if _, written := e.keys[key]; !set && !written {
			missing = append(missing, key)
		}
	}
	ipv6Serves := os != source.Windows
	need(KeyNetwork, len(e.Networks) > 0 || ipv6Serves && len(e.IPv6Networks) > 0)
	need(KeySubnet, e.Subnet.IsValid() || ipv6Serves && e.IPv6Subnet.IsValid())
	need(KeyMTU, e.MTU != 0)
	need(KeyIPMasq, e.keys == nil)
	if len(missing) > 0 {
		problems.Add(e.start, ErrKeyMissing, "the file lacks %s", words.List(missing))
	}
	return problems.Err()
}

// ErrKeyMissing marks a subnet.env without a key that the CNI plugin needs.
const ErrKeyMissing source.Code = "key-missing"

// Marshal returns the file as flanneld writes it, followed by any lines of a
// parsed file whose keys this package does not know.
func (e *SubnetEnv) Marshal() []byte {
	var b []byte
	add := func(key string, value any, present bool) {
		if present {
			b = fmt.Appendf(b, "%s=%v\n", key, value)
		}
	}
	add(KeyNetwork, words.Join(e.Networks, ","), len(e.Networks) > 0)
	add(KeySubnet, e.Subnet, e.Subnet.IsValid())
	add(KeyIPv6Network, words.Join(e.IPv6Networks, ","), len(e.IPv6Networks) > 0)
	add(KeyIPv6Subnet, e.IPv6Subnet, e.IPv6Subnet.IsValid())
	add(KeyMTU, e.MTU, true)
	add(KeyIPMasq, e.IPMasq, true)
	for _, line := range e.other {
		b = append(append(b, line...), '\n')
	}
	return b
}
