package trace

import (
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/kubeproxy"
	"github.com/hnskit/hnskit/rules"
)

// fromLinuxToService needs no Windows kube-proxy: the Linux node picks the backend.
func (w *walk) fromLinuxToService(from sender, to hnsmodel.Frontend) {
	v, service := w.view, w.services()[to.Addr]
	s := w.at(from.machine, "Service", v.Services.Pos)
	if service == nil && v.Services.Complete {
		s.stop("no Service has %v", to)
		return
	} else if service == nil {
		s.unknown(rules.NeedServices, "the Service at %v is not among the inputs", to.Addr)
		return
	}
	s = w.at(from.machine, "Service", service.Pos)
	var in kubeproxy.Input
	in.Services, in.EndpointSlices = w.serving(to)
	if from.object != nil {
		in.Node = from.object.Name
	}
	port := kubeproxy.Expect(in).At(to)
	switch {
	case service.OtherProxy:
		s.unknown("", "Service %s is labelled for another proxy, which hnskit does not model", service.Key())
		return
	case port == nil && to.Addr.Is6():
		s.unknown("", "hnskit does not model IPv6 on Linux")
		return
	case port == nil:
		s.stop("Service %s does not serve %v", service.Key(), to)
		return
	case port.Uncertain:
		s.unknown(rules.NeedServices, "the backends that the Linux node would pick are not known")
		return
	}
	backends := linuxBackends(port)
	if len(backends) == 0 {
		s.stop("the Service has no ready backend that this node may use")
		return
	}
	s.pass("the Linux node's own kube-proxy picks a backend of %s", service.Key())
	w.assume("kube-proxy works on the Linux node, and backends on Linux are reachable.")
	for _, b := range backends {
		object, machine, isHost := w.owner(b.Addr)
		if !isHost && isWindows(object, machine) && machine != nil {
			w.fromLinuxToPod(from, object, machine, b.Addr)
		}
	}
}

// linuxBackends chooses as kube-proxy does on Linux, which differs from Windows:
// the ready backends, or else those that still serve while they terminate. The
// external policy does not bind traffic that starts in the cluster.
func linuxBackends(port *kubeproxy.LoadBalancer) []kubeproxy.Backend {
	onlyLocal := port.Kind == kubeproxy.ClusterIP && port.Service.InternalLocal
	var ready, draining []kubeproxy.Backend
	for _, b := range port.Candidates {
		switch {
		case onlyLocal && !b.Local:
		case b.Ready:
			ready = append(ready, b)
		case b.Serving && b.Terminating:
			draining = append(draining, b)
		}
	}
	if len(ready) == 0 {
		return draining
	}
	return ready
}
