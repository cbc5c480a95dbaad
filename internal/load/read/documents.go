package read

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/load/walk"
	"github.com/hnskit/hnskit/internal/logscan"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/sourcevip"
	"github.com/hnskit/hnskit/state"
)

// Roles that only content can give.
const (
	hnsDump walk.Role = walk.Objects + 1 + iota
	joinConfig
)

func isHNS(r walk.Role) bool { return r.ListsHNS() || r == hnsDump }

// classify knows a JSON document by the keys near its start, which works on one that is cut or invalid too.
func classify(head []byte) walk.Role {
	head = bytes.ToLower(head[:min(len(head), 4<<10)])
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return bytes.Contains(head, []byte(`"`+key+`"`)) })
	}
	switch {
	case has("findings", "verdict", "causes"): // hnskit's own output
		return walk.Anything
	case kube.Recognises(head):
		return walk.Objects
	case has("activityid", "virtualnetwork", "virtualnetworkname", "hostcomputenetwork", "ipams", "ipconfigurations", "hostcomputeendpoints",
		"managementip", "compartmentid", "namespaceguid", "namespaceid", "isremoteendpoint"),
		has("id", "name") && has("addressprefix", "references") && !has("cniversion"), has("success") && has("output", "errorcode"):
		return hnsDump
	case has("cni") && has("kubernetes") && has("interfacename", "install"):
		return joinConfig
	case has("ips", "ip4") && has("cniversion", "gateway") && !has("type", "interfaces"),
		has("code") && has("msg") && (bytes.Contains(head, []byte("failed to allocate")) || bytes.Contains(head, []byte("invalid cidr address"))):
		return walk.SourceVIP
	case has("ipam") && has("host-local") && bytes.Count(head, []byte(`"type"`)) == 1:
		return walk.VIPRequest
	case has("cniversion") || has("type") && has("delegate", "ipam", "endpointpolicy"):
		return walk.CNIFile
	case has("network", "ipv6network") && (has("backend", "subnetlen") || bytes.Count(head, []byte(":")) == 1):
		return walk.NetConf
	}
	return walk.Anything
}

// readConfig reads a configuration file. Its faults are the node's, so the rules report them.
func (f *file) readConfig(r walk.Role, data []byte, pasted bool, origin ...source.Origin) *block.Block {
	b := &block.Block{Pos: source.Locate(f.Name, origin...).Pos(1)}
	n, disk := b.OnNode(), f.Disk
	if pasted {
		disk = ""
	}
	switch r {
	case walk.NetConf:
		conf, _ := flannelcfg.ParseNetConf(f.Name, data, origin...)
		b.Kind, n.NetConfs = "net-conf.json", []state.File[flannelcfg.NetConf]{{Content: conf, Path: disk, Pasted: pasted}}
	case walk.SourceVIP:
		result, _ := sourcevip.ParseResult(f.Name, data, origin...)
		b.Kind, n.SourceVIP = "sourceVip.json", state.File[sourcevip.Result]{Content: result, Path: disk, Pasted: pasted}
	case walk.VIPRequest:
		request, _ := sourcevip.ParseRequest(f.Name, data, origin...)
		b.Kind, n.VIPRequest = "source VIP request", state.File[sourcevip.Request]{Content: request, Path: disk, Pasted: pasted}
	case joinConfig:
		n.Join, _ = installer.ParseJoinConfig(f.Name, data, origin...)
		b.Kind, n.OS, n.Family = "KubeCluster.ps1 configuration", source.Windows, installer.KubeCluster
	default:
		conf, _ := cniconf.Parse(f.Name, data, origin...)
		dir := &cniconf.Dir{Files: []*cniconf.File{conf}, Pos: source.Pos{File: path.Dir(f.Name)}}
		b.Kind, n.CNIDirs = "CNI configuration", []state.File[cniconf.Dir]{{Content: dir, Pasted: pasted}}
		if !cniconf.IsCandidate(conf.Name) {
			conf.Name = "" // a copy under another name
		}
		if disk != "" {
			dir.Path, n.CNIDirs[0].Path = disk.Dir().String(), disk.Dir()
		} else if isForLinux(conf, data) {
			n.OS = source.Linux
		}
	}
	return b
}

func isForLinux(conf *cniconf.File, data []byte) bool {
	e := conf.Effective(nil)
	return (e.Plugin.Type == "" || e.Schema == 0) && len(e.Plugin.Policies) == 0 &&
		slices.ContainsFunc([]string{"hairpinMode", "isDefaultGateway", "isGateway", `"portmap"`}, func(key string) bool { return bytes.Contains(data, []byte(key)) })
}

// emptyDump reads a file whose name says which HNS objects it would hold, and which holds none.
func (f *file) emptyDump(text []byte) *block.Block {
	if !isHNS(f.Role) || len(text) > 1<<10 || !isEmptyList(text) {
		return nil
	}
	b := emptyHNS(f.Role, f.Start())
	if len(bytes.TrimSpace(text)) == 0 {
		b.Kind = block.BlankDump
	}
	return b
}

func isEmptyList(text []byte) bool {
	compact := strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
	return slices.Contains([]string{"", "[]", "null", `{"success":true,"output":[]}`, `{"output":[],"success":true}`, `{"value":[],"count":0}`}, compact)
}

func emptyHNS(r walk.Role, pos source.Pos) *block.Block {
	b := &block.Block{Kind: block.EmptyDump, Pos: pos, Node: &state.Node{OS: source.Windows}}
	switch s := &b.Node.HNS; r {
	case walk.Networks:
		s.Networks.Complete, s.Networks.Pos = true, pos
	case walk.Endpoints:
		s.Endpoints.Complete, s.Endpoints.Pos = true, pos
	case walk.LoadBalancers:
		s.LoadBalancers.Complete, s.LoadBalancers.Pos = true, pos
	default:
		s.Namespaces.Complete, s.Namespaces.Pos = true, pos
	}
	return b
}

func (f *file) readHNS(r io.Reader, line int) (*block.Block, error) {
	s, err := hnsmodel.Read(f.Name, r, source.FromLine(line))
	b := &block.Block{Kind: block.HNSDump, Pos: source.Pos{File: f.Name, Line: line}, Node: &state.Node{OS: source.Windows, HNS: *s}}
	// hnsdiag lists kinds in one run, so one with networks and endpoints and nothing more has no load balancer.
	if hns := &b.Node.HNS; s.Networks.Complete && s.Endpoints.Complete && !s.LoadBalancers.Known() && strings.Contains(strings.ToLower(path.Base(f.Name)), "hnsdiag") {
		hns.LoadBalancers.Complete, hns.LoadBalancers.Pos = true, b.Pos
	}
	return b, err
}

// readObjects reads Kubernetes objects. A node's own configuration and the
// Events' messages become blocks of their own.
func (f *file) readObjects(r io.Reader, line int) ([]*block.Block, error) {
	objects, err := kube.Read(f.Name, r, source.FromLine(line))
	pos := source.Pos{File: f.Name, Line: line}
	blocks := f.readEvents(objects.Events)
	for _, c := range objects.Proxy {
		if !c.InConfigMap {
			n := new(state.Node)
			n.Proxy.Config = c
			blocks = append(blocks, &block.Block{Kind: "kube-proxy configuration", Pos: pos, Node: n})
		}
	}
	for _, c := range objects.Kubelet {
		if !c.InConfigMap && len(c.ClusterDNS) > 0 {
			blocks = append(blocks, &block.Block{Kind: "kubelet configuration", Pos: pos, Node: &state.Node{Kubelet: state.Kubelet{ClusterDNS: source.At(c.ClusterDNS[0], c.Pos)}}})
		}
	}
	objects.Proxy = slices.DeleteFunc(objects.Proxy, func(c *kube.ProxyConfig) bool { return !c.InConfigMap })
	objects.Kubelet = slices.DeleteFunc(objects.Kubelet, func(c *kube.KubeletConfig) bool { return !c.InConfigMap })
	if len(blocks) == 0 || objects.Nodes.Known() || objects.Pods.Known() || objects.Services.Known() || objects.EndpointSlices.Known() ||
		len(objects.Events)+len(objects.Flannel)+len(objects.Kubeadm)+len(objects.Proxy) > 0 {
		blocks = append(blocks, &block.Block{Kind: block.Objects, Pos: pos, Cluster: &state.Cluster{Objects: *objects}})
	}
	return blocks, err
}

func (f *file) readEvents(events []*kube.Event) (blocks []*block.Block) {
	events = slices.Clone(events)
	slices.SortStableFunc(events, func(a, b *kube.Event) int {
		if a.Node != b.Node {
			return strings.Compare(a.Node, b.Node)
		}
		return a.Changed.Compare(b.Changed)
	})
	scanner := logscan.New(f.Name)
	for i, e := range events {
		scanner.Message(e.Pos.Line, e.Message, e.Changed)
		if i+1 < len(events) && events[i+1].Node == e.Node {
			continue
		}
		for _, b := range scanner.Flush() {
			if b.Kind = "Events"; b.Node != nil {
				b.Node.Name = e.Node
			}
			blocks = append(blocks, b)
		}
	}
	return blocks
}
