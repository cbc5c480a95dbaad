// Package trace follows a packet through the modelled state, hop by hop.
//
// Nothing is ever sent. A [Path] says whether the configuration allows the
// packet, cites the evidence for each hop, and on a drop names the rule of its
// cause. The switch inside Windows is closed source, so the order of its steps
// is inferred; the underlay and the far node are assumed sound unless evidence
// says otherwise.
package trace

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/hnskit/hnskit/hnsmodel"
)

// Probe is a packet to trace.
type Probe struct {
	From Sender `json:"from"`
	To   Target `json:"to"`
	// Protocol defaults to TCP, or for a Service to that of its port.
	Protocol hnsmodel.Protocol `json:"protocol"`
}

// Sender is where a packet starts. Exactly one field is set.
type Sender struct {
	Addr netip.Addr
	// Pod is "namespace/name".
	Pod  string
	Node string
}

// Target is where a packet goes: Addr or Service, and a port if it matters.
type Target struct {
	Addr netip.Addr
	// Service is "namespace/name". Without a Port, its first one is meant.
	Service string
	Port    uint16
}

// ParseProbe reads a probe as the command takes it: from is IP, pod/NS/NAME or
// node/NAME; to is IP[:PORT] or svc/NS/NAME[:PORT]; protocol may be empty.
func ParseProbe(from, to, protocol string) (p Probe, err error) {
	if protocol != "" {
		if p.Protocol, err = hnsmodel.ParseProtocol(protocol); err != nil {
			return p, err
		}
	}
	return p, cmp.Or(p.From.UnmarshalText([]byte(from)), p.To.UnmarshalText([]byte(to)))
}

func isKey(text string) bool {
	namespace, name, ok := strings.Cut(text, "/")
	return ok && namespace != "" && name != "" && !strings.Contains(name, "/")
}

func (s Sender) String() string {
	switch {
	case s.Pod != "":
		return "pod/" + s.Pod
	case s.Node != "":
		return "node/" + s.Node
	case s.Addr.IsValid():
		return s.Addr.String()
	}
	return ""
}

// MarshalText implements [encoding.TextMarshaler].
func (s Sender) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Sender) UnmarshalText(data []byte) error {
	kind, name, _ := strings.Cut(string(data), "/")
	addr, err := netip.ParseAddr(string(data))
	switch {
	case err == nil || len(data) == 0:
		*s = Sender{Addr: addr.Unmap()}
	case kind == "pod" && isKey(name):
		*s = Sender{Pod: name}
	case kind == "node" && name != "":
		*s = Sender{Node: name}
	default:
		return fmt.Errorf("%.80q is not a sender: want IP, pod/NAMESPACE/NAME or node/NAME", data)
	}
	return nil
}

func (t Target) String() string {
	switch {
	case t.Service != "" && t.Port != 0:
		return fmt.Sprintf("svc/%s:%d", t.Service, t.Port)
	case t.Service != "":
		return "svc/" + t.Service
	case !t.Addr.IsValid():
		return ""
	case t.Port != 0:
		return netip.AddrPortFrom(t.Addr, t.Port).String()
	}
	return t.Addr.String()
}

// MarshalText implements [encoding.TextMarshaler].
func (t Target) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Target) UnmarshalText(data []byte) error {
	text := string(data)
	if addr, err := netip.ParseAddr(text); err == nil || text == "" {
		*t = Target{Addr: addr.Unmap()}
		return nil
	}
	if both, err := netip.ParseAddrPort(text); err == nil {
		*t = Target{Addr: both.Addr().Unmap(), Port: both.Port()}
		return nil
	}
	rest, isService := strings.CutPrefix(text, "svc/")
	key, digits, hasPort := strings.Cut(rest, ":")
	port, err := strconv.ParseUint(digits, 10, 16)
	if !isService || !isKey(key) || hasPort && err != nil {
		return fmt.Errorf("%.80q is not a target: want IP[:PORT] or svc/NAMESPACE/NAME[:PORT]", text)
	}
	*t = Target{Service: key, Port: uint16(port)}
	return nil
}
