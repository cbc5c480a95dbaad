package rules_test

import (
	"bytes"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/host"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/rules"
	"github.com/hnskit/hnskit/source"
)

// ruleCase has situations in which a rule is the one cause, and near misses in which there is none.
type ruleCase struct {
	// says is text that each of its findings holds.
	says         string
	fires, quiet []fixture
}

type fixtures = []fixture

const (
	netConfPath = "etc/kube-flannel/net-conf.json"
	goodEnv     = "FLANNEL_NETWORK=10.244.0.0/16\nFLANNEL_SUBNET=10.244.3.1/24\nFLANNEL_MTU=1450\nFLANNEL_IPMASQ=false\n"
	natFile     = `{"cniVersion": "0.2.0", "name": "nat", "type": "nat"}`
	windowsRun  = "I0914 10:02:11.418203    5120 vxlan_windows.go:126] VXLAN config: Name=flannel.4096 MacPrefix=0E-2A VNI=4096 Port=4789 GBP=false DirectRouting=false"
	started     = "I0914 10:02:12.418203    5120 main.go:400] Running backend."
)

func cidrCases() map[rules.ID]ruleCase {
	return map[rules.ID]ruleCase{
		rules.CIDRRangeInvalid: {"range", fixtures{
			pasted("$ kubeadm init --service-cidr=10.0.0.0/11"), pasted("kubeadm init --pod-network-cidr 10.244.0.0/25"),
			pasted("kubeadm init --pod-network-cidr=10.244.0.0/33"), pasted("kubeadm init --pod-network-cidr=10.1.0.0/16,10.2.0.0/16"),
			pasted(klog("the node CIDR size is too big")),
		}, fixtures{pasted("$ kubeadm init --service-cidr=10.0.0.0/12 --pod-network-cidr=10.244.0.0/24,fd00::/56")}},
		rules.CIDROverlap: {"overlaps", fixtures{
			pasted("kubeadm init --pod-network-cidr=10.100.0.0/16 --service-cidr=10.96.0.0/12"),
			edited(func(c *cluster, _ *node) { c.Node("linux-2").InternalIPs = []netip.Addr{addr("10.97.0.4")} }),
		}, fixtures{pasted("kubeadm init --pod-network-cidr=10.112.0.0/16 --service-cidr=10.96.0.0/12")}},
		rules.CIDRPublicRange: {"11.0.0.0/16", fixtures{healthy(hnstest.WithRanges(prefix("10.244.0.0/16"), prefix("11.0.0.0/16")))},
			fixtures{healthy(hnstest.WithRanges(prefix("100.96.0.0/11"), prefix("198.18.0.0/16")))}},
		rules.CIDRRangeExhausted: {"", fixtures{
			edited(func(c *cluster, _ *node) {
				c.Nodes.Items = append(c.Nodes.Items, &kube.Node{Meta: kube.Meta{Name: "late"}, OS: source.Linux})
			}, hnstest.WithNodes(2, 2), hnstest.WithRanges(prefix("10.244.0.0/22"), prefix("10.96.0.0/12"))),
			pasted(klog("there are no remaining CIDRs left to allocate in the accepted range")),
		}, fixtures{healthy(hnstest.WithNodes(2, 2), hnstest.WithRanges(prefix("10.244.0.0/22"), prefix("10.96.0.0/12")))}},
		rules.CIDRPodRangeMismatch: {"10.32.0.0/16", fixtures{edited(func(c *cluster, _ *node) { c.Proxy[0].ClusterCIDR = fact("10.32.0.0/16") })},
			fixtures{edited(func(c *cluster, _ *node) { c.Proxy[0].ClusterCIDR = fact("10.244.0.1/16,fd00::/56") })}},
		rules.CIDRLeaseMissing: {"podCIDR", fixtures{
			broken(hnstest.NoPodCIDRs), pasted(klog(`Error registering network: failed to acquire lease: node "w" pod cidr not assigned`)),
			edited(func(c *cluster, _ *node) {
				c.Nodes.Items = append(c.Nodes.Items, &kube.Node{Meta: kube.Meta{Name: "late"}, OS: source.Linux})
			}),
			pasted(klog("node a has no routes assigned to it. NodeNetworkUnavailable will be set to true")),
		}, fixtures{file("nodes.yaml", "apiVersion: v1", "kind: Node", "metadata: {name: calico-1}", "spec: {}")}},
		rules.CIDRLeaseOutsideRange: {"10.32.0.0/16", fixtures{
			pasted("FLANNEL_NETWORK=10.32.0.0/16", "FLANNEL_SUBNET=10.244.3.1/24"),
			edited(func(_ *cluster, n *node) { n.NetConf.Network = prefix("10.32.0.0/16") }, sdn),
		}, fixtures{pasted("FLANNEL_NETWORK=10.32.0.0/24", "FLANNEL_SUBNET=10.32.0.1/24")}},
		rules.CIDRLeaseConflict: {"10.244.0.0/24", fixtures{edited(func(c *cluster, _ *node) {
			c.Nodes.Items = append(c.Nodes.Items, &kube.Node{Meta: kube.Meta{Name: "twin"}, PodCIDRs: []netip.Prefix{prefix("10.244.0.128/25")}})
		})}, fixtures{edited(func(c *cluster, _ *node) {
			c.Nodes.Items = append(c.Nodes.Items, &kube.Node{Meta: kube.Meta{Name: "next"}, PodCIDRs: []netip.Prefix{prefix("10.244.5.0/25")}})
		})}},
		rules.CIDRPodOutsideLease: {"172.17.0.5", fixtures{edited(func(c *cluster, _ *node) { c.Pods.Items[1].IPs[0] = addr("172.17.0.5") })},
			fixtures{
				edited(func(c *cluster, _ *node) { c.Pods.Items[1].IPs[0], c.Pods.Items[1].Running = addr("172.17.0.5"), false }),
				edited(func(c *cluster, _ *node) {
					c.Pods.Items[1].IPs[0], c.Pods.Items[1].HostNetwork = addr("172.17.0.5"), true
				}),
			}},
		rules.CIDRServiceOutsideRange: {"10.43.0.10", fixtures{edited(func(c *cluster, _ *node) {
			c.Kubelet = []*kube.KubeletConfig{{ClusterDNS: []netip.Addr{addr("10.43.0.10")}}}
		})},
			fixtures{edited(func(c *cluster, _ *node) {
				c.Kubelet = []*kube.KubeletConfig{{ClusterDNS: []netip.Addr{addr("169.254.20.10")}}}
			})}},
		rules.CIDRCloudRouteRefused: {"10.244.1.0/24", fixtures{pasted(klog("Could not create route 5f0c 10.244.1.0/24 for node a after 1s: invalid destination"))},
			fixtures{pasted(klog("Created route for node a 10.244.1.0/24 with hint 5f0c after 1s"))}},
	}
}

func flannelCases() map[rules.ID]ruleCase {
	lostWatch := klog(`pkg/subnet/kube/kube.go:379: Failed to list *v1.Node: Get "https://10.0.0.4:6443": http2: no cached connection was available`)
	linuxRun := func(port string) string {
		return klog("VXLAN config: VNI=4096 Port=" + port + " GBP=false Learning=false DirectRouting=false")
	}
	windowsPeer := klog(`Received Subnet Event with VxLan: BackendType: vxlan, PublicIP: 10.0.0.5, PublicIPv6: (nil), BackendData: {"VNI":4096,"VtepMAC":"00:15:5d:01:02:03"}, B`)
	return map[rules.ID]ruleCase{
		rules.FlannelRBACDenied: {"kube-system:flannel",
			fixtures{pasted(klog(`Failed to create SubnetManager: pods "p" is forbidden: User "system:serviceaccount:kube-system:flannel" cannot get resource "pods"`))},
			fixtures{pasted(klog(`Failed to list *v1.Node: nodes is forbidden: User "system:serviceaccount:monitoring:agent" cannot list resource "nodes"`))}},
		rules.FlannelAPIUnreachable: {"API server", fixtures{
			pasted(klog(`Failed to create SubnetManager: error retrieving pod spec for 'a/b': dial tcp 10.96.0.1:443: i/o timeout`)), pasted(lostWatch, lostWatch, lostWatch),
		}, fixtures{pasted(windowsRun, lostWatch)}},
		rules.FlannelNodeNameMissing: {"NODE_NAME", fixtures{pasted(klog("Failed to create SubnetManager: env variables POD_NAME and POD_NAMESPACE must be set"))},
			fixtures{pasted("Did you check whether env variables POD_NAME and POD_NAMESPACE must be set here?")}},
		rules.FlannelConfigInvalid: {"net-conf.json", fixtures{
			broken(hnstest.NetConfWithBOM), broken(hnstest.NetConfWithBOM, hostGW),
			onDisk(netConfPath, `{"Network": "10.244.0.0/16", "Backend": {"Type": "vxlan", "VNI": "4096", "Port": 4789}}`),
			file("net-conf.json", `{"Network": "10.244.0.0/16",}`), pasted(klog("Failed to create SubnetManager: failed to read net conf: open x: no such file")),
		}, fixtures{
			file("net-conf.json", "\ufeff"+`{"Network": "10.244.0.0/16", "Backend": {"Type": "vxlan"}}`),
			onDisk(netConfPath, "{\r\n\"network\": \"10.244.0.0/16\",\r\n\"backend\": {\"type\": \"VXLAN\"}}"),
		}},
		rules.FlannelConfigCopiesDiffer: {"Name", fixtures{onDisk("k/net-conf.json", `{"Network": "10.244.0.0/16", "Backend": {"Type": "vxlan", "Name": "other"}}`, sdn)},
			fixtures{onDisk("k/net-conf.json", `{"Network": "10.244.0.9/16", "Backend": {"type": "vxlan", "name": "vxlan0"}}`, sdn)}},
		rules.FlannelBackendUnsupported: {"", fixtures{
			edited(func(_ *cluster, n *node) { n.NetConf.Backend.DirectRouting = true }, sdn), edited(func(_ *cluster, n *node) { n.NetConf.Backend.VNI = new(1) }, sdn),
			edited(func(c *cluster, n *node) {
				n.NetConf.Backend.Port, c.Flannel[0].NetConf.Backend.Port = new(8472), new(8472)
			}),
			pasted(klog("Error fetching backend: unknown backend type: wireguard")),
		}, fixtures{
			edited(func(c *cluster, _ *node) { c.Flannel[0].NetConf.Backend.DirectRouting = true }, sdn),
			file("net-conf.json", `{"Network": "10.244.0.0/16", "Backend": {"Type": "wireguard"}}`),
		}},
		rules.FlannelBackendMismatch: {"host-gw", fixtures{
			restarted(func(c *cluster, _ *node) { c.Node("linux-3").Lease.Backend = fact(flannelcfg.HostGW) }),
			pasted(klog("ignoring non-vxlan subnet(10.244.1.0/24): type=host-gw")),
		}, fixtures{edited(func(c *cluster, _ *node) {
			c.Nodes.Items = append(c.Nodes.Items, &kube.Node{Meta: kube.Meta{Name: "former"}, PodCIDRs: []netip.Prefix{prefix("10.244.9.0/24")},
				Lease: flannelcfg.Lease{Backend: fact(flannelcfg.HostGW), PublicIP: fact(addr("192.168.0.99"))}})
		})}},
		rules.FlannelVNIMismatch: {"VNI", fixtures{
			broken(hnstest.LinuxOnDefaultVNI), restarted(func(c *cluster, _ *node) { c.Node("linux-3").Lease.VNI = 4100 }),
			pasted(klog("VNI is required to greater than or equal to 4096 on Windows.")),
		}, fixtures{edited(func(_ *cluster, n *node) { n.NetConf.Backend.VNI = nil }, sdn)}},
		rules.FlannelPortMismatch: {"8472", fixtures{broken(hnstest.LinuxOnDefaultPort), pasted(linuxRun("0"), windowsPeer)}, fixtures{
			pasted(linuxRun("4789"), windowsPeer), pasted(linuxRun("0")),
			edited(func(c *cluster, n *node) { c.Flannel, n.NetConf.Backend.Port = nil, nil }, sdn),
		}},
		rules.FlannelVTEPMismatch: {"VtepMAC", fixtures{
			edited(func(_ *cluster, n *node) { n.Object.Lease.VtepMAC = net.HardwareAddr{0, 0x15, 0x5d, 9, 9, 9} }),
			restarted(func(c *cluster, _ *node) { c.Node("win-2").Lease.VtepMAC = nil }),
		}, fixtures{healthy(hostGW)}},
		rules.FlannelSubnetEnvMissing: {"subnet.env", fixtures{pasted(sandboxError("flannel", "loadFlannelSubnetEnv failed: open /run/flannel/subnet.env: no such file"))},
			fixtures{edited(func(_ *cluster, n *node) { n.SubnetEnv = nil }), logged(sandboxError("flannel", "open /run/flannel/subnet.env: no such file"))}},
		rules.FlannelSubnetEnvInvalid: {"subnet.env", fixtures{
			onDisk(installer.SubnetEnv, "\ufeff"+goodEnv), onDisk(installer.SubnetEnv, "export "+goodEnv), onDisk(installer.SubnetEnv, ""),
			onDisk(installer.SubnetEnv, strings.Replace(goodEnv, "/24", "/24 ", 1)),
			pasted(sandboxError("flannel", "/run/flannel/subnet.env is missing FLANNEL_NETWORK, FLANNEL_IPV6_NETWORK")),
		}, fixtures{onDisk(installer.SubnetEnv, "\ufeff# written by hand\r\n\r\n"+strings.ReplaceAll(goodEnv, "\n", "\r\n")), file("subnet.env", "\ufeff"+goodEnv)}},
		rules.FlannelSubnetEnvStale: {"subnet.env", fixtures{
			broken(hnstest.SubnetEnvCopied), onDisk(installer.SubnetEnv, strings.Replace(goodEnv, "/16", "/14", 1)),
			pasted(sandboxError("flannel", "hcnCreateEndpoint failed in Win32: x (0x803b001e)")),
		}, fixtures{onDisk(installer.SubnetEnv, strings.Replace(goodEnv, "3.1/24", "3.0/24", 1))}},
		rules.FlannelBridgeStale: {"cni0", fixtures{
			pasted(sandboxError("flannel", `failed to set bridge addr: "cni0" already has an IP address different from 10.244.1.1/24`)),
			pasted(goodEnv, "    inet 10.244.9.1/24 brd 10.244.9.255 scope global cni0"),
		}, fixtures{pasted(goodEnv, "    inet 10.244.3.1/24 brd 10.244.3.255 scope global cni0")}},
	}
}

func cniCases() map[rules.ID]ruleCase {
	runtimeAt := func(dir string) string {
		return "[plugins.\"io.containerd.grpc.v1.cri\".cni]\nconf_dir = \"" + dir + "\"\n"
	}
	plugins := func(names ...string) fixture {
		return edited(func(_ *cluster, n *node) {
			for _, name := range names {
				n.Files[installer.Path("opt/cni/bin/"+name+".exe")] = nil
			}
		})
	}
	exceptions := func(prefixes ...netip.Prefix) func(*cluster, *node) {
		return func(_ *cluster, n *node) { delegate(n).Policies[0].Exceptions = prefixes }
	}
	reserve := func(at string) func(*cluster, *node) {
		return func(_ *cluster, n *node) {
			n.Store.Reservations = append(n.Store.Reservations, cniconf.Reservation{Addr: addr(at), Owner: cniconf.Owner{Container: strings.Repeat("a", 64)}})
		}
	}
	return map[rules.ID]ruleCase{
		rules.CNIConfigMissing: {"", fixtures{
			edited(func(_ *cluster, n *node) { n.CNI.Name = "10-flannel.conf.bak" }),
			edited(func(_ *cluster, n *node) {
				n.Files[installer.ContainerdConfig], n.Files["Program Files/containerd/cni/conf/README"] = []byte("version = 2\n"), nil
			}),
			pasted(klog(`"Container runtime network not ready" networkReady="NetworkReady=false message:Network plugin returns error: cni plugin not initialized"`)),
		}, fixtures{
			edited(func(_ *cluster, n *node) { n.CNI = nil }), onDisk(installer.ContainerdConfig, runtimeAt("c:/etc/cni/net.d")),
			pasted(klog("Network plugin returns error: cni plugin not initialized"), klog(`"Fast updating node status as it just became ready"`)),
		}},
		rules.CNIConfigInvalid: {"", fixtures{
			onDisk("etc/cni/net.d/05-cut.conf", `{"name": "x", "type"`), edited(exceptions(prefix("10.244.0.1/16"), prefix("10.96.0.0/12"))),
			edited(exceptions(prefix("10.244.0.0/16"), prefix("10.96.0.0/12"), prefix("fd00::/64"))),
			edited(func(_ *cluster, n *node) { n.Files[n.Layout.CNIFile] = append([]byte("\ufeff"), n.CNI.Marshal()...) }),
			edited(func(_ *cluster, n *node) {
				n.Files[n.Layout.CNIFile] = bytes.ReplaceAll(n.CNI.Marshal(), []byte("10.96.0.0/12"), []byte("<ServiceCIDR>"))
			}),
			pasted(klog(`cni config load failed: failed to load CNI config file C:\etc\cni\net.d\10-flannel.conf: invalid character`)),
		}, fixtures{onDisk("etc/cni/net.d/99-cut.conf", `{"name": "x", "type"`)}},
		rules.CNIConfigShadowed: {"nat", fixtures{broken(hnstest.NATFileFirst), pasted(sandboxError("nat", "hcnCreateNetwork failed in Win32: (0x1392)"))}, fixtures{
			onDisk("etc/cni/net.d/99-nat.json", natFile), onDisk("etc/cni/net.d/0-nat.json.bak", natFile),
			edited(func(_ *cluster, n *node) {
				n.Files["etc/cni/net.d/0-nat.json"], n.Files[installer.ContainerdConfig] = []byte(natFile), []byte(runtimeAt("C:/etc/cni/net.d")+"max_conf_num = 2\n")
			}),
		}},
		rules.CNIBinaryMissing: {"sdnoverlay", fixtures{plugins("flannel", "host-local"), pasted(sandboxError("flannel", `failed to find plugin "sdnoverlay" in path [c:/opt/cni/bin]`))},
			fixtures{plugins("flannel", "host-local", "SDNOverlay")}},
		rules.CNIVersionUnsupported: {"0.3.1", fixtures{
			edited(func(_ *cluster, n *node) { n.CNI.Version = "0.3.1" }), pasted(sandboxError("flannel", `incompatible CNI versions; config is "0.3.1", plugin supports ["0.2.0"]`)),
		}, fixtures{edited(func(_ *cluster, n *node) { n.CNI.Version = "0.3.1" }, rke2)}},
		rules.CNIPluginMismatch: {"type", fixtures{
			edited(func(_ *cluster, n *node) { delegate(n).Type = "" }), edited(func(_ *cluster, n *node) { delegate(n).Type = cniconf.WinOverlay }, sdn, hostGW),
			pasted(sandboxError("flannel", "network flannel.4096 is of an unexpected type: Overlay")),
		}, fixtures{edited(func(_ *cluster, n *node) { delegate(n).Type = "" }, sdn, hostGW)}},
		rules.CNIAPIMismatch: {"API", fixtures{
			edited(func(_ *cluster, n *node) { delegate(n).APIVersion = 0 }, rke2), edited(func(_ *cluster, n *node) { delegate(n).Policies[1].Schema = hnsmodel.V1 }),
			edited(func(_ *cluster, n *node) { delegate(n).Policies[1].List = "policies" }),
			pasted(sandboxError("flannel", "failed to find HNSEndpoint a_n: Endpoint a_n not found")),
		}, fixtures{healthy(sdn), edited(func(_ *cluster, n *node) { delegate(n).Policies[1].Type = "SDNROUTE" })}},
		rules.CNINATExceptionMissing: {"10.96.0.0/12", fixtures{
			restarted(exceptions(prefix("10.244.0.0/16"))),
			edited(func(c *cluster, n *node) {
				exceptions(prefix("10.244.0.0/16"))(c, n)
				_ = c.Restart(n)
				n.CNI = nil
			}),
		}, fixtures{
			restarted(exceptions(prefix("10.0.0.0/8"))), restarted(exceptions(prefix("10.96.0.0/12")), sdn, hostGW),
			restarted(exceptions(prefix("10.244.0.0/17"), prefix("10.244.128.0/17"), prefix("10.96.0.0/12"))),
		}},
		rules.CNINATExceptionLAN: {"192.168.0.0/16", fixtures{restarted(exceptions(prefix("10.0.0.0/8"), prefix("192.168.0.0/16")))},
			fixtures{restarted(exceptions(prefix("10.0.0.0/8"), prefix("192.168.0.13/32")))}},
		rules.CNIServiceRouteMissing: {"10.96.0.0/12", fixtures{broken(hnstest.ServiceRouteWrong), restarted(func(_ *cluster, n *node) { delegate(n).Policies[1].Encapsulated = false })},
			fixtures{restarted(func(_ *cluster, n *node) { delegate(n).Policies[1].Destination = prefix("10.64.0.0/10") })}},
		rules.CNIDNSMisconfigured: {"", fixtures{
			edited(func(_ *cluster, n *node) { n.CNI.Plugins[0].Capabilities = nil }),
			edited(func(_ *cluster, n *node) {
				n.CNI.Plugins[0].Capabilities, delegate(n).DNS = nil, []netip.Addr{addr("11.0.0.10")}
			}),
			edited(func(_ *cluster, n *node) { endpointAt(n, "10.244.3.3").DNS = []netip.Addr{addr("10.96.0.99")} }),
			pasted(klog("kubelet does not have ClusterDNS IP configured and cannot create Pod")),
		}, fixtures{
			edited(func(_ *cluster, n *node) {
				n.CNI.Plugins[0].Capabilities, delegate(n).DNS = nil, []netip.Addr{addr("10.96.0.10")}
			}),
			edited(func(_ *cluster, n *node) { delegate(n).DNS = []netip.Addr{addr("11.0.0.10")} }),
			edited(func(c *cluster, n *node) {
				c.Pods.Items[6].OwnDNS, endpointAt(n, "10.244.3.3").DNS = true, []netip.Addr{addr("192.168.0.1")}
			}),
		}},
		rules.CNIIPAMExhausted: {"host-local", fixtures{broken(hnstest.ReservationsLeaked), pasted(sandboxError("flannel", "no IP addresses available in range set: 10.1.1.1-10.1.1.254"))},
			fixtures{healthy(hnstest.WithWorkload(250, 2))}},
		rules.CNIIPAMLeak: {"10.244.3.77", fixtures{edited(reserve("10.244.3.77"))}, fixtures{edited(reserve("10.244.9.77"))}},
	}
}

func hnsCases() map[rules.ID]ruleCase {
	lost := klog(`"Unable to find HNS Network specified, please check network name and CNI deployment" hnsNetworkName="flannel.4096"`)
	addRoute := func(to string) func(*cluster, *node) {
		return func(_ *cluster, n *node) {
			network(n).PeerRoutes = append(network(n).PeerRoutes, hnsmodel.PeerRoute{Destination: prefix(to), ProviderAddress: addr("192.168.0.99")})
		}
	}
	return map[rules.ID]ruleCase{
		rules.HNSNetworkMissing: {"flannel.4096", fixtures{broken(hnstest.NetworkGone), pasted(lost)}, fixtures{
			edited(func(_ *cluster, n *node) { n.HNS.Networks = source.List[*hnsmodel.Network]{} }), pasted(lost, klog(`"Hns Network loaded" hnsNetworkInfo={}`)), logged(lost),
		}},
		rules.HNSNetworkNameMismatch: {"vxlan0", fixtures{
			edited(func(_ *cluster, n *node) { n.CNI.Network = "vxlan0" }), restarted(withFlag("--network-name=vxlan0")),
			pasted(windowsRun, started, strings.Replace(lost, "flannel.4096", "vxlan0", 1)),
		}, fixtures{edited(withFlag("--network-name=Flannel.4096"))}},
		rules.HNSNetworkStale: {"flannel.4096", fixtures{
			edited(func(_ *cluster, n *node) { network(n).Subnets[0].VSID = 4100 }), edited(func(_ *cluster, n *node) { n.Object.PodCIDRs[0] = prefix("10.244.9.0/24") }),
		}, fixtures{edited(func(_ *cluster, n *node) {
			n.HNS.Networks.Items = append(n.HNS.Networks.Items, &hnsmodel.Network{
				ID: "1", Name: "External", Type: hnsmodel.Overlay, Subnets: []hnsmodel.Subnet{{Prefix: prefix("192.168.255.0/30"), VSID: 9999}},
			})
		})}},
		rules.HNSLeftover: {"cbr0", fixtures{
			pasted(klog("Error registering network: failed to create HNSNetwork cbr0: hnsCall failed in Win32: x (0x803b0010)")),
			pasted(klog("Error registering network: failed to hot attach bridge HNSEndpoint cbr0_ep to host compartment: x")),
		}, fixtures{pasted(klog("Deleted stale HNSNetwork cbr0"))}},
		rules.HNSBridgeEndpointWrong: {"cbr0_ep", fixtures{
			broken(hnstest.BridgeEndpointLost, hostGW), edited(func(_ *cluster, n *node) { delegate(n).ForceBridgeGateway = false }, hostGW),
			edited(func(_ *cluster, n *node) { endpointAt(n, "10.244.3.3").Gateway = addr("10.244.3.1") }, hostGW),
			edited(func(_ *cluster, n *node) { endpointAt(n, "10.244.3.2").State = hnsmodel.Detached }, hostGW),
		}, fixtures{healthy(hostGW, sdn)}},
		rules.HNSPeerRouteMissing: {"10.244.0.0/24", fixtures{broken(hnstest.PeerRouteLost), broken(hnstest.PeerRouteLost, hostGW)},
			fixtures{edited(func(_ *cluster, n *node) { n.Host.Routes = source.List[host.Route]{} }, hostGW)}},
		rules.HNSPeerRouteWrong: {"linux-1", fixtures{
			broken(hnstest.PeerMACChanged), edited(func(_ *cluster, n *node) { n.Host.Routes.Items[2].NextHop = addr("192.168.0.99") }, hostGW),
		}, fixtures{edited(func(c *cluster, _ *node) { c.Node("linux-1").InternalIPs = []netip.Addr{addr("172.16.0.9")} })}},
		rules.HNSPeerRouteStale: {"10.244.9.0/24", fixtures{edited(addRoute("10.244.9.0/24"))},
			fixtures{edited(func(c *cluster, n *node) {
				addRoute("10.244.9.0/24")(c, n)
				c.Nodes = source.List[*kube.Node]{}
			})}},
		rules.HNSEndpointOutsideSubnet: {"10.244.9.9", fixtures{edited(func(_ *cluster, n *node) {
			addEndpoint(n, "10.244.3.3", func(e *hnsmodel.Endpoint) { e.Addrs = []netip.Prefix{prefix("10.244.9.9/24")} })
		})}, fixtures{edited(func(_ *cluster, n *node) {
			addEndpoint(n, "10.244.3.3", func(e *hnsmodel.Endpoint) { e.Network, e.Addrs = "another", []netip.Prefix{prefix("10.244.9.9/24")} })
		})}},
		rules.HNSEndpointDuplicateIP: {"10.244.3.3", fixtures{edited(func(_ *cluster, n *node) {
			addEndpoint(n, "10.244.3.3", func(e *hnsmodel.Endpoint) { e.Remote = true })
		})},
			fixtures{edited(func(_ *cluster, n *node) {
				addEndpoint(n, "10.244.3.3", func(e *hnsmodel.Endpoint) { e.Network = "another" })
			})}},
		rules.HNSEndpointMissing: {"10.244.3.3", fixtures{broken(hnstest.PodEndpointLost)}, fixtures{edited(func(c *cluster, _ *node) {
			c.Pods.Items = append(c.Pods.Items, &kube.Pod{Meta: kube.Meta{Namespace: "a", Name: "done"}, Node: "win-1", IPs: []netip.Addr{addr("10.244.3.9")}})
		})}},
		rules.HNSEndpointUnhealthy: {"10.244.3.3", fixtures{
			edited(func(_ *cluster, n *node) { endpointAt(n, "10.244.3.3").State = hnsmodel.Detached }),
			edited(func(_ *cluster, n *node) { endpointAt(n, "10.244.3.3").LastError = hnsmodel.ErrInvalidPolicy }),
		}, fixtures{edited(func(_ *cluster, n *node) { endpointAt(n, "10.244.3.3").State = hnsmodel.Attached })}},
		rules.HNSEndpointPolicyStale: {"10.96.0.0/12", fixtures{edited(func(_ *cluster, n *node) { endpointAt(n, "10.244.3.3").Policies.Routes = nil })},
			fixtures{edited(func(_ *cluster, n *node) {
				endpointAt(n, "10.244.3.3").Policies.NATExceptions = []netip.Prefix{prefix("10.0.0.0/8")}
			})}},
		rules.HNSRemoteEndpointStale: {"10.244.1.", fixtures{
			edited(func(_ *cluster, n *node) {
				addEndpoint(n, "10.244.1.3", func(e *hnsmodel.Endpoint) { e.Addrs = []netip.Prefix{prefix("10.244.1.77/32")} })
			}),
			edited(func(_ *cluster, n *node) { endpointAt(n, "10.244.1.3").Policies.ProviderAddress = addr("192.168.0.10") }),
		}, fixtures{restarted(func(c *cluster, _ *node) { c.EndpointSlices.Items[3].Endpoints = nil })}},
		rules.HNSCallFailed: {"0x803b000d", fixtures{pasted(sandboxError("flannel", "hcnCreateEndpoint failed in Win32: x (0x803b000d)"))},
			fixtures{pasted(sandboxError("flannel", "hcnCreateEndpoint failed in Win32: The object already exists. (0x1392)"))}},
	}
}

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

func hostCases() map[rules.ID]ruleCase {
	join := func(adapter string) fixture {
		return onDisk("ProgramData/Kubernetes/.kubeclusterconfig", `{"Cni": {"InterfaceName": "`+adapter+`"}, "Kubernetes": {}}`, hnstest.WithFamily(installer.KubeCluster))
	}
	excluded := func(last string) fixture {
		return file("excludedportrange.txt", "Protocol tcp Port Exclusion Ranges", "", "Start Port    End Port", "----------    --------", "     49152       "+last)
	}
	script := func(where string) fixture {
		return pasted("cp : Cannot find path.", "At "+where+":7 char:1", `+ cp -force $env:MOUNT\a b`, `    + CategoryInfo : ObjectNotFound: (C:\a:String) [Copy-Item]`,
			"    + FullyQualifiedErrorId : PathNotFound,Microsoft.PowerShell.Commands.CopyItemCommand")
	}
	movePeer := func(to string) fixture {
		return restarted(func(c *cluster, _ *node) { c.Node("linux-2").Lease.PublicIP = fact(addr(to)) }, hostGW)
	}
	return map[rules.ID]ruleCase{
		rules.HostInterfaceNotFound: {"Ethernet1", fixtures{
			join("Ethernet1"), pasted(klog("Could not find valid interface matching Ethernet1: no such interface"), klog("Failed to find interface to use that matches the interfaces")),
		}, fixtures{join("Ethernet0"), pasted(klog("Could not find valid interface matching Ethernet1: no such interface"), windowsRun)}},
		rules.HostNodeIPMismatch: {"", fixtures{
			edited(func(_ *cluster, n *node) { delegate(n).Policies[2].ProviderAddress = addr("192.168.0.99") }),
			edited(func(_ *cluster, n *node) { n.Host.Addresses.Items[0].Prefix = prefix("192.168.0.99/16") }),
			pasted(klog("Using interface with name Ethernet and address 169.254.3.4")),
		}, fixtures{edited(func(_ *cluster, n *node) {
			n.Object.Lease.PublicIP, n.Object.Lease.Overwritten = fact(addr("203.0.113.7")), true
		})}},
		rules.HostNoDefaultRoute: {"default route", fixtures{edited(func(_ *cluster, n *node) { n.Host.Routes.Items = n.Host.Routes.Items[1:] })},
			fixtures{pasted(`PS C:\> Get-NetRoute -DestinationPrefix 10.*`, "DestinationPrefix NextHop", "----------------- -------", "10.0.0.0/8        0.0.0.0")}},
		rules.HostPeerNotOnLink: {"172.16.0.9", fixtures{movePeer("172.16.0.9"), pasted(klog("Error adding route to 10.244.1.0/24 via 172.16.0.9 dev index 2: network is unreachable"))},
			fixtures{movePeer("192.168.255.9")}},
		rules.HostPortsExhausted: {"64", fixtures{excluded("64895"), file("reservedports.txt", "Couldn't reserve more than 3 ranges of 64 ports")},
			fixtures{excluded("64831"), file("reservedports.txt", "Successfully reserved 10 ranges of 64 ports")}},
		rules.HostBuildUnsupported: {"", fixtures{
			edited(withKernel("10.0.17763.378")), edited(func(c *cluster, _ *node) { c.Node("win-2").Kernel = fact("10.0.17763.107") }),
			edited(func(c *cluster, n *node) {
				c.Schema, n.HNS.Version = hnsmodel.V1, fact(hnsmodel.Version{Major: 9, Minor: 2})
			}, hnstest.WithDSR()),
			pasted(klog("unable to create proxier: Platform does not support feature Direct Server Return (DSR)")),
		}, fixtures{edited(withKernel("10.0.17763.379")), edited(withKernel("10.0.17763.378"), hostGW)}},
		rules.HostBuildDefect: {"20348", fixtures{edited(withKernel("10.0.20348.2582")), pasted("Microsoft Windows [Version 10.0.20348.2761]")}, fixtures{
			edited(withKernel("10.0.20348.2581")), edited(withKernel("10.0.20348.2762")),
			pasted("Microsoft Windows [Version 10.0.20348.2700]", "    FwPerfImprovementChange    REG_DWORD    0x0"),
		}},
		rules.HostLocaleUnsupported: {"netsh", fixtures{pasted(klog("Error registering network: no interfaces found in netsh output: x"))}, fixtures{pasted(windowsRun, started)}},
		rules.HostScriptFailed:      {`C:\a`, fixtures{script(`C:\hpc\flannel\start.ps1`)}, fixtures{script("line")}},
	}
}

func TestEveryRuleFiresAndStaysQuiet(t *testing.T) {
	cases := cidrCases()
	for _, more := range []map[rules.ID]ruleCase{flannelCases(), cniCases(), hnsCases(), proxyCases(), hostCases()} {
		maps.Copy(cases, more)
	}
	for _, rule := range rules.Catalogue() {
		c := cases[rule.ID]
		require.NotEmpty(t, c.fires, "%s needs a case in which it fires", rule.ID)
		require.NotEmpty(t, c.quiet, "%s needs a near miss", rule.ID)
		assert.NotEmpty(t, rule.Impact)
		assert.NotEmpty(t, rule.Doc)
		for _, files := range c.fires {
			t.Run(string(rule.ID)+"/fires", func(t *testing.T) { testFires(t, rule, c.says, files) })
		}
		for _, files := range c.quiet {
			t.Run(string(rule.ID)+"/quiet", func(t *testing.T) {
				report := check(t, files)
				assert.Empty(t, report.Causes())
				if rule.Severity == rules.Info {
					assert.Empty(t, report.Findings)
				}
			})
		}
	}
}

func testFires(t *testing.T, rule rules.Rule, says string, files fixture) {
	t.Helper()
	report := check(t, files)
	i := slices.IndexFunc(report.Findings, func(f rules.Finding) bool { return f.Rule == rule.ID })
	require.GreaterOrEqual(t, i, 0, "findings: %v", report.Findings)
	if rule.Severity > rules.Info {
		assert.Equal(t, []rules.ID{rule.ID}, causes(report), "findings: %v", report.Findings)
	}
	f, content := report.Findings[i], files(t)
	assert.Equal(t, rule.Severity, f.Severity)
	assert.Contains(t, f.Message, says)
	assert.NotContains(t, fmt.Sprint(f.Message, f.Evidence, f.Fix), "%!", "a format is wrong")
	assert.NotContains(t, f.Message, "invalid IP")
	assert.NotContains(t, f.Message, "invalid Prefix")
	assert.NotEmpty(t, f.Fix)
	citesALine := func(e rules.Evidence) bool {
		return content[e.File] != nil && 1 <= e.Line && e.Line <= 1+bytes.Count(content[e.File].Data, []byte("\n"))
	}
	if rule.ID != rules.CNIConfigMissing { // an empty directory has no line
		assert.True(t, slices.ContainsFunc(f.Evidence, citesALine), "evidence: %v", f.Evidence)
	}
}
