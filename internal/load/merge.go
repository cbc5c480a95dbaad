package load

import (
	"cmp"
	"slices"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/host"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// update replaces *old unless value is zero.
func update[T comparable](old *T, value T) { *old = cmp.Or(value, *old) }

// updateFile prefers the file at its place on the node to a loose copy, and else the later one.
func updateFile[T any](old *state.File[T], file state.File[T]) {
	if file.Content != nil && (file.Path != "" || old.Path == "") {
		*old = file
	}
}

// mergeAll merges the parts into dst, in order. Many are merged by halves, since
// each merge of two lists takes time in proportion to both.
func mergeAll[T any](dst *T, parts []*T, merge func(dst, src *T)) {
	const few = 32
	if len(parts) <= few {
		for _, part := range parts {
			merge(dst, part)
		}
		return
	}
	later := new(T)
	mergeAll(dst, parts[:len(parts)/2], merge)
	mergeAll(later, parts[len(parts)/2:], merge)
	merge(dst, later)
}

// mergeNode adds src's observations to dst. Of two values of one thing, src's wins.
func mergeNode(dst, src *state.Node) {
	dst.Name, dst.OS = cmp.Or(dst.Name, src.Name), cmp.Or(dst.OS, src.OS)
	update(&dst.Family, src.Family)
	dst.Complete = dst.Complete || src.Complete
	if src.CNIBinaries.Known() {
		dst.CNIBinaries = src.CNIBinaries
	}
	dst.NetConfs = append(dst.NetConfs, src.NetConfs...)
	updateFile(&dst.SubnetEnv, src.SubnetEnv)
	updateFile(&dst.SourceVIP, src.SourceVIP)
	updateFile(&dst.VIPRequest, src.VIPRequest)
	for _, dir := range src.CNIDirs {
		mergeCNIDir(dst, dir)
	}
	for _, store := range src.Stores {
		if i := slices.IndexFunc(dst.Stores, func(s *cniconf.Store) bool { return s.Network == store.Network }); i >= 0 {
			dst.Stores[i].Reservations = append(dst.Stores[i].Reservations, store.Reservations...)
		} else {
			dst.Stores = append(dst.Stores, store)
		}
	}
	update(&dst.Containerd, src.Containerd)
	update(&dst.Join, src.Join)
	mergeHNS(&dst.HNS, &src.HNS)
	mergeHost(&dst.Host, &src.Host)
	mergeLogs(dst, src)
}

func mergeCNIDir(n *state.Node, dir state.File[cniconf.Dir]) {
	for i, known := range n.CNIDirs {
		if known.Path.Equal(dir.Path) && (dir.Path != "" || known.Content.Pos == dir.Content.Pos) {
			if dir.Pasted {
				n.CNIDirs[i] = dir // a later version of the same file
			} else {
				known.Content.Files = append(known.Content.Files, dir.Content.Files...)
			}
			return
		}
	}
	n.CNIDirs = append(n.CNIDirs, dir)
}

func mergeLogs(dst, src *state.Node) {
	f, g := &dst.Flanneld, &src.Flanneld
	f.Log, f.Etcd = cmp.Or(f.Log, g.Log), f.Etcd || g.Etcd
	update(&f.Backend, g.Backend)
	update(&f.NetworkName, g.NetworkName)
	update(&f.VNI, g.VNI)
	update(&f.Port, g.Port)
	update(&f.Interface, g.Interface)
	update(&f.Address, g.Address)
	update(&f.Lease, g.Lease)
	update(&f.NetConfPath, g.NetConfPath)
	update(&f.SubnetFile, g.SubnetFile)
	update(&f.PublicIP, g.PublicIP)
	update(&f.Ready, g.Ready)
	update(&f.ReadyAt, g.ReadyAt)
	f.Peers = union(g.Peers, f.Peers, func(p state.Peer) string { return p.String() })

	p, q := &dst.Proxy, &src.Proxy
	for name, flag := range q.Flags {
		p.SetFlag(name, flag.Value, flag.Pos)
	}
	p.Log = cmp.Or(p.Log, q.Log)
	update(&p.Config, q.Config)
	update(&p.KubeNetwork, q.KubeNetwork)
	update(&p.LaunchVIP, q.LaunchVIP)
	update(&p.EmptySyncs, q.EmptySyncs)
	update(&dst.Kubelet.ClusterDNS, src.Kubelet.ClusterDNS)
	update(&dst.Kubelet.PodCIDR, src.Kubelet.PodCIDR)
	dst.Signals = mergeSignals(dst.Signals, src.Signals)
}

// mergeSignals keeps one of a failure that a thread quotes again and again.
func mergeSignals(old, more []state.Signal) []state.Signal {
	return union(old, more, func(s state.Signal) state.Signal {
		s.Count, s.Pos, s.Time, s.Text, s.Detail = 0, source.Pos{}, 0, "", ""
		return s
	})
}

// union returns first, followed by those of second whose key it lacks.
func union[T any, K comparable](first, second []T, key func(T) K) []T {
	if len(first) == 0 || len(second) == 0 {
		return append(first, second...)
	}
	seen := make(map[K]bool, len(first))
	for _, item := range first {
		seen[key(item)] = true
	}
	for _, item := range second {
		if !seen[key(item)] {
			first = append(first, item)
		}
	}
	return first
}

// mergeList combines two listings of one kind. A complete one stands alone, and
// of two such the one that shows more; an empty one yields to any that is not,
// since a failed command leaves it too.
func mergeList[T any, K comparable](dst *source.List[T], src source.List[T], key func(T) K, partial func(T) bool) (loser []T) {
	rank := func(l source.List[T]) int {
		switch detailed := !slices.ContainsFunc(l.Items, partial); {
		case !l.Known():
			return 0
		case len(l.Items) == 0:
			return 1
		case l.Complete && detailed:
			return 5
		case l.Complete:
			return 4
		case detailed:
			return 3
		}
		return 2
	}
	if !src.Known() {
		return nil
	}
	if !dst.Known() {
		*dst = src
		return nil
	}
	best, other := src, *dst
	if rank(other) > rank(best) {
		best, other = other, best
	}
	if !best.Complete {
		best.Items = union(best.Items, other.Items, key)
	} else if rank(best) == 4 {
		// The complete one names the objects, and the other may say more about some.
		fuller := map[K]T{}
		for _, item := range other.Items {
			if !partial(item) {
				fuller[key(item)] = item
			}
		}
		for i, item := range best.Items {
			if better, ok := fuller[key(item)]; ok {
				best.Items[i] = better
			}
		}
	}
	*dst = best
	return other.Items
}

func mergeHNS(dst, src *hnsmodel.Snapshot) {
	mergeList(&dst.Networks, src.Networks, func(n *hnsmodel.Network) string { return cmp.Or(n.Name, string(n.ID)) },
		func(n *hnsmodel.Network) bool {
			return n.Hidden.Has(hnsmodel.HiddenAddresses) || n.Hidden != 0 && state.IsPodNetwork(n)
		})
	other := mergeList(&dst.Endpoints, src.Endpoints, func(e *hnsmodel.Endpoint) string { return cmp.Or(string(e.ID), e.Addr().String()) },
		func(e *hnsmodel.Endpoint) bool {
			return e.ID == "" || e.Hidden.Has(hnsmodel.HiddenAddresses) || e.Hidden != 0 && e.IsPod()
		})
	copyStates(dst.Endpoints.Items, other)
	mergeList(&dst.LoadBalancers, src.LoadBalancers, func(lb *hnsmodel.LoadBalancer) hnsmodel.ID { return lb.ID },
		func(lb *hnsmodel.LoadBalancer) bool { return lb.Hidden != 0 })
	mergeList(&dst.Namespaces, src.Namespaces, func(ns *hnsmodel.Namespace) hnsmodel.ID { return ns.ID }, func(*hnsmodel.Namespace) bool { return false })
	update(&dst.Version, src.Version)
	if src.LastChange.After(dst.LastChange) {
		dst.LastChange = src.LastChange
	}
}

// copyStates fills in the one thing that schema v2 does not show, from a v1 listing of the same endpoints.
func copyStates(endpoints, other []*hnsmodel.Endpoint) {
	states := map[string]hnsmodel.EndpointState{}
	key := func(e *hnsmodel.Endpoint) string { return e.Addr().String() + string(e.MAC) }
	for _, e := range other {
		if !e.Remote && e.State != 0 {
			states[key(e)] = e.State
		}
	}
	for _, e := range endpoints {
		if len(states) > 0 && !e.Remote && e.State == 0 {
			e.State = states[key(e)]
		}
	}
}

func mergeHost(dst, src *host.Info) {
	update(&dst.Name, src.Name)
	if src.Build.Value.Revision != 0 || !dst.Build.Known() {
		update(&dst.Build, src.Build)
	}
	// A pod's addresses and the host's come from different commands, and add up.
	dst.Addresses.Items = union(dst.Addresses.Items, src.Addresses.Items, func(a host.Address) any { return a.Prefix.Addr() })
	dst.Addresses.Complete, dst.Addresses.Pos = dst.Addresses.Complete || src.Addresses.Complete, cmp.Or(dst.Addresses.Pos, src.Addresses.Pos)
	dst.Adapters.Items = union(dst.Adapters.Items, src.Adapters.Items, func(a host.Adapter) string { return a.Name })
	dst.Adapters.Complete, dst.Adapters.Pos = dst.Adapters.Complete || src.Adapters.Complete, cmp.Or(dst.Adapters.Pos, src.Adapters.Pos)
	dst.Routes.Items = union(dst.Routes.Items, src.Routes.Items, func(r host.Route) host.Route { return host.Route{Destination: r.Destination, NextHop: r.NextHop} })
	dst.Routes.Complete, dst.Routes.Pos = dst.Routes.Complete || src.Routes.Complete, cmp.Or(dst.Routes.Pos, src.Routes.Pos)
	update(&dst.Ports.Dynamic, src.Ports.Dynamic)
	update(&dst.Ports.Measured, src.Ports.Measured)
	if src.Ports.Excluded.Known() {
		dst.Ports.Excluded = src.Ports.Excluded
	}
	update(&dst.FwPerfImprovementChange, src.FwPerfImprovementChange)
}

func mergeCluster(dst, src *state.Cluster) {
	mergeList(&dst.Nodes, src.Nodes, (*kube.Node).Key, func(n *kube.Node) bool { return n.Partial })
	mergeList(&dst.Pods, src.Pods, (*kube.Pod).Key, func(*kube.Pod) bool { return false })
	mergeList(&dst.Services, src.Services, (*kube.Service).Key, func(s *kube.Service) bool { return s.Partial })
	mergeList(&dst.EndpointSlices, src.EndpointSlices, (*kube.EndpointSlice).Key, func(s *kube.EndpointSlice) bool { return s.Partial })
	mergeList(&dst.ServiceCIDRs, src.ServiceCIDRs, (*kube.ServiceCIDR).Key, func(*kube.ServiceCIDR) bool { return false })
	dst.Events = append(dst.Events, src.Events...)
	dst.Flannel = append(dst.Flannel, src.Flannel...)
	dst.Kubeadm = append(dst.Kubeadm, src.Kubeadm...)
	dst.Kubelet = append(dst.Kubelet, src.Kubelet...)
	dst.Proxy = append(dst.Proxy, src.Proxy...)
	dst.Signals = mergeSignals(dst.Signals, src.Signals)
}
