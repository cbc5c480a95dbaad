package rules_test

import (
	"net/netip"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/rules"
	"github.com/hnskit/hnskit/source"
)

func proxyCases() map[rules.ID]ruleCase {
	refused := func(code string) string {
		return klog("Source Vip endpoint creation failed: hcnCreateEndpoint failed in Win32: x (" + code + ")")
	}
	useVIP := func(vip string) func(*cluster, *node) {
		return func(c *cluster, n *node) {
			withFlag("--source-vip="+vip)(c, n)
			n.SourceVIP.Address = netip.PrefixFrom(addr(vip), 24)
		}
	}
	onVersion := func(version kube.Version, flags ...string) fixture {
		return edited(func(_ *cluster, n *node) { n.Object.Kubelet, n.ProxyArgs = version, append(n.ProxyArgs, flags...) })
	}
	web := func(edit func(*kube.Service, *kube.EndpointSlice)) func(*cluster, *node) {
		return func(c *cluster, _ *node) { edit(c.Service("default/web")) }
	}
	noSync := klog(`"Queried load balancers" count=0`)
	return map[rules.ID]ruleCase{
		rules.SourceVIPMissing: {"source VIP", fixtures{restarted(withFlag("--source-vip=")), pasted(klog("unable to create proxier: source-vip flag not set"))},
			fixtures{healthy(hostGW)}},
		rules.SourceVIPFileInvalid: {"sourceVip.json", fixtures{
			broken(hnstest.SourceVIPError), onDisk("sourcevip/sourceVip.json", "\xff\xfe"),
			edited(func(_ *cluster, n *node) { n.SourceVIP.Version, n.ProxyArgs = "0.3.0", nil }, sdn),
			pasted("Cannot index into a null array.", "+ $sourceVip = $sourceVipJSONData.ips[0].address.Split('/')[0]"),
		}, fixtures{edited(func(_ *cluster, n *node) { n.SourceVIP.Version = "1.0.0" })}},
		rules.SourceVIPOutsideSubnet: {"source VIP", fixtures{
			broken(hnstest.StaleSourceVIP), broken(hnstest.StaleSourceVIP, rke2, hnstest.WithDSR()), pasted(refused("0x803b001e")),
			func(t *testing.T) fstest.MapFS { // RKE2's reservation is the only record
				t.Helper()
				files := broken(hnstest.StaleSourceVIP, rke2)(t)
				delete(files, "nodes/win-1/logs/rke2.log")
				return files
			},
		}, fixtures{logged(refused("0x803b001e")), edited(withFlag("--source-vip=10.244.9.2"), hostGW)}},
		rules.SourceVIPReservedAddress: {"address", fixtures{restarted(useVIP("10.244.3.0")), restarted(useVIP("10.244.3.255")), pasted(refused("0x803b002f"))},
			fixtures{restarted(func(c *cluster, n *node) {
				useVIP("10.244.3.254")(c, n)
				n.Store.Reservations[0].Addr = addr("10.244.3.254")
			})}},
		rules.SourceVIPInUse: {"10.244.3.2", fixtures{broken(hnstest.SourceVIPTaken)},
			fixtures{edited(func(_ *cluster, n *node) { e := endpointAt(n, "10.244.3.2"); e.Name, e.Namespace = "Calico_ep", "host" })}},
		rules.SourceVIPUnreserved: {"10.244.3.2", fixtures{broken(hnstest.SourceVIPUnreserved), edited(func(_ *cluster, n *node) { n.Store.Network = "vxlan0" })},
			fixtures{edited(func(_ *cluster, n *node) { n.Store = nil }), edited(func(_ *cluster, n *node) { n.Store.Reservations[0].Owner.Container = "my-installer" })}},
		rules.SourceVIPMismatch: {"10.244.3.9", fixtures{
			edited(func(_ *cluster, n *node) { n.SourceVIP.Address = prefix("10.244.3.9/24") }),
			edited(func(_ *cluster, n *node) { n.HNS.LoadBalancers.Items[1].SourceVIP = addr("10.244.3.9") }),
		}, fixtures{edited(func(_ *cluster, n *node) { n.HNS.LoadBalancers.Items[1].SourceVIP = addr("192.168.0.13") })}},
		rules.ProxyConfigInvalid: {"kube-proxy", fixtures{
			onVersion(19), onVersion(25, "--proxy-mode="), onVersion(32, "--enable-dsr"), onVersion(30, "--proxy-mode=iptables"),
			pasted(klog(`FLAG: --config="C:/k/p.yaml"`), klog(`FLAG: --source-vip="10.1.1.2"`), "", "kind: KubeProxyConfiguration", "mode: kernelspace"),
			pasted(klog("unable to create proxier: WinOverlay feature gate not enabled")),
		}, fixtures{onVersion(20), onVersion(26, "--proxy-mode="), onVersion(33, "--enable-dsr"), onVersion(19, "--feature-gates=WinOverlay=true")}},
		rules.ProxyNodeMismatch: {"kube-proxy", fixtures{
			edited(withFlag("--hostname-override=win-1.example")), edited(withFlag("--bind-address=192.168.0.99")),
			pasted(klog("unable to create proxier: could not find host mac address for 127.0.0.1")),
		}, fixtures{edited(withFlag("--hostname-override=WIN-1")), edited(withFlag("--bind-address=0.0.0.0"))}},
		rules.ProxyNoLoadBalancers: {"no load balancer", fixtures{edited(func(_ *cluster, n *node) { n.HNS.LoadBalancers.Items = nil }), pasted(noSync, noSync, noSync)},
			fixtures{edited(func(_ *cluster, n *node) { n.HNS.LoadBalancers = source.List[*hnsmodel.LoadBalancer]{} }), pasted(noSync)}},
		rules.ProxyServiceMissing: {"load balancer", fixtures{
			broken(hnstest.DNSBalancerLost), edited(web(func(s *kube.Service, _ *kube.EndpointSlice) { s.IngressIPs = []netip.Addr{addr("203.0.113.5")} })),
			pasted(klog(`"Policy creation failed" err="hcnCreateLoadBalancer failed in Win32: x (0x803b0013)"`)),
		}, fixtures{
			restarted(web(func(s *kube.Service, _ *kube.EndpointSlice) { s.OtherProxy = true })),
			restarted(web(func(s *kube.Service, e *kube.EndpointSlice) { s.ExternalLocal, e.Endpoints = true, e.Endpoints[:1] })),
			restarted(web(func(_ *kube.Service, e *kube.EndpointSlice) {
				e.Endpoints = []kube.Endpoint{{Addr: addr("192.168.0.13"), Node: "win-1", Ready: true}}
			})),
		}},
		rules.ProxyBackendsStale: {"10.244.", fixtures{
			broken(hnstest.BackendOutlivesPod), edited(web(func(_ *kube.Service, e *kube.EndpointSlice) { e.Endpoints[0].Ready = false })),
			edited(web(func(_ *kube.Service, e *kube.EndpointSlice) {
				e.Endpoints = append(e.Endpoints, kube.Endpoint{Addr: addr("10.244.1.99"), Ready: true})
			})),
		}, fixtures{edited(web(func(_ *kube.Service, e *kube.EndpointSlice) {
			e.Endpoints[0].Ready, e.Endpoints[0].Terminating = false, true
		}))}},
		rules.ProxyDanglingReference: {"does not exist", fixtures{edited(func(_ *cluster, n *node) { endpointAt(n, "10.244.0.3").ID = "changed" })},
			fixtures{edited(func(_ *cluster, n *node) {
				e := endpointAt(n, "10.244.0.3")
				e.ID = hnsmodel.ID(strings.ToUpper(string(e.ID)))
			})}},
		rules.ProxyLoadBalancerOrphan: {"8080", fixtures{edited(func(_ *cluster, n *node) { addBalancer(n, 8080, addr("10.96.7.7")) }), edited(func(_ *cluster, n *node) { addBalancer(n, 8080) })},
			fixtures{edited(func(c *cluster, n *node) {
				addBalancer(n, 8080)
				c.Pods.Items[6].HostPorts = []uint16{8080}
			})}},
	}
}
