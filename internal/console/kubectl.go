package console

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/host"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
)

// readKubectlTable goes by the shape of each cell, because cells hold spaces and
// pastes lose their alignment.
func readKubectlTable(t Text) (int, *block.Block) {
	if !strings.HasPrefix(t.at(0), "NAME") {
		return 0, nil
	}
	heading := strings.Fields(t.at(0))
	has := func(column string) bool { return slices.Contains(heading, column) }
	var readRow func(*kube.Objects, kube.Meta, []string) bool
	switch {
	case has("ROLES") && has("VERSION"):
		readRow = nodeRow
	case has("READY") && has("RESTARTS"):
		readRow = podRow
	case has("CLUSTER-IP"):
		readRow = serviceRow
	case has("ADDRESSTYPE"):
		readRow = sliceRow
	case has("CIDRS"):
		readRow = serviceCIDRRow
	case has("DATA") && has("AGE"):
		readRow = func(_ *kube.Objects, _ kube.Meta, cells []string) bool { return len(cells) == 2 }
	default:
		return 0, nil
	}
	b, end := t.block("kubectl table"), 1
	o := &b.OnCluster().Objects
	for ; ; end++ {
		cells := strings.Fields(t.at(end))
		if len(cells) < 3 {
			break
		}
		meta := kube.Meta{Pos: t.pos(end)}
		if has("NAMESPACE") {
			meta.Namespace, cells = cells[0], cells[1:]
		}
		meta.Name = cells[0][strings.IndexByte(cells[0], '/')+1:]
		if !readRow(o, meta, cells[1:]) {
			break
		}
	}
	whole := t.at(end) == "" && !t.elided(end)
	o.Nodes.Complete, o.ServiceCIDRs.Complete = whole && o.Nodes.Known(), whole && o.ServiceCIDRs.Known()
	o.Services.Complete = whole && has("NAMESPACE") && o.Services.Known()
	return end, b
}

// readNodeRows reads rows of "kubectl get nodes -o wide" that grep or a person took from under their heading.
func readNodeRows(t Text) (int, *block.Block) {
	if !strings.Contains(t.at(0), "Ready") {
		return 0, nil
	}
	b, end := t.block("kubectl table"), 0
	for ; ; end++ {
		cells := strings.Fields(t.at(end))
		if len(cells) < 10 || !strings.Contains(cells[1], "Ready") || !parseAddr(cells[5]).IsValid() ||
			!nodeRow(&b.OnCluster().Objects, kube.Meta{Name: cells[0], Pos: t.pos(end)}, cells[1:]) {
			return end, b
		}
	}
}

func nodeRow(o *kube.Objects, meta kube.Meta, cells []string) bool {
	if len(cells) < 4 || kube.ParseVersion(cells[3]) == 0 {
		return false
	}
	n := &kube.Node{Meta: meta, Kubelet: kube.ParseVersion(cells[3]), Partial: true}
	if wide := cells[4:]; len(wide) >= 5 {
		if addr := parseAddr(wide[0]); addr.IsValid() {
			n.InternalIPs, n.AddressPos = []netip.Addr{addr}, meta.Pos
		}
		n.OS, n.Kernel, n.Runtime = source.Linux, source.At(wide[len(wide)-2], meta.Pos), source.At(wide[len(wide)-1], meta.Pos)
		for _, cell := range wide[2:] {
			if _, err := host.ParseBuild(cell); err == nil {
				n.OS, n.Kernel.Value = source.Windows, cell
			}
		}
	}
	o.Nodes.Add(n, meta.Pos)
	return true
}

func podRow(o *kube.Objects, meta kube.Meta, cells []string) bool {
	if len(cells) < 4 || !strings.Contains(cells[0], "/") {
		return false
	}
	// A table does not show the dnsPolicy.
	pod := &kube.Pod{Meta: meta, Running: cells[1] == "Running", OwnDNS: true}
	if i := slices.IndexFunc(cells, func(cell string) bool { return parseAddr(cell).IsValid() }); i >= 0 && i+1 < len(cells) {
		pod.IPs, pod.IPPos, pod.Node = []netip.Addr{parseAddr(cells[i])}, meta.Pos, cells[i+1]
	}
	o.Pods.Add(pod, meta.Pos)
	return true
}

func addrList(cell string) (addrs []netip.Addr) {
	for text := range strings.SplitSeq(cell, ",") {
		if addr := parseAddr(text); addr.IsValid() {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

func port(text string) uint16 {
	n, _ := strconv.ParseUint(text, 10, 16) // anything else gives 0, which is "none"
	return uint16(n)
}

func serviceRow(o *kube.Objects, meta kube.Meta, cells []string) bool {
	types := []kube.ServiceType{kube.ClusterIP, kube.NodePort, kube.LoadBalancer, kube.ExternalName}
	if len(cells) < 4 || !slices.Contains(types, kube.ServiceType(cells[0])) {
		return false
	}
	s := &kube.Service{Meta: meta, Type: kube.ServiceType(cells[0]), ClusterIPs: addrList(cells[1]), IPPos: meta.Pos, ExternalIPs: addrList(cells[2]), Partial: true}
	for text := range strings.SplitSeq(cells[3], ",") {
		numbers, name, _ := strings.Cut(text, "/")
		own, onNode, _ := strings.Cut(numbers, ":")
		if protocol, err := hnsmodel.ParseProtocol(name); err == nil {
			s.Ports = append(s.Ports, kube.ServicePort{Protocol: protocol, Port: port(own), NodePort: port(onNode)})
		}
	}
	o.Services.Add(s, meta.Pos)
	return true
}

func sliceRow(o *kube.Objects, meta kube.Meta, cells []string) bool {
	if len(cells) < 3 || !strings.HasPrefix(cells[0], "IPv") {
		return false
	}
	s := &kube.EndpointSlice{Meta: meta, Service: meta.Name, Partial: true}
	if i := strings.LastIndexByte(meta.Name, '-'); i > 0 {
		s.Service = meta.Name[:i] // the controller adds a random suffix
	}
	for _, addr := range addrList(cells[2]) {
		s.Endpoints = append(s.Endpoints, kube.Endpoint{Addr: addr, Line: meta.Pos.Line, Ready: true, Serving: true})
	}
	o.EndpointSlices.Add(s, meta.Pos)
	return true
}

func serviceCIDRRow(o *kube.Objects, meta kube.Meta, cells []string) bool {
	prefixes, err := cidr.ParseList(cells[0])
	if err == nil {
		o.ServiceCIDRs.Add(&kube.ServiceCIDR{Meta: meta, CIDRs: prefixes}, meta.Pos)
	}
	return err == nil
}
