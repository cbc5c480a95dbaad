package lab_test

import (
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/lab"
	"github.com/hnskit/hnskit/source"
)

// The cluster in which the real flanneld runs.
const (
	windowsName = "win-1"
	firstLease  = "10.244.3.0/24"
	secondLease = "10.244.6.0/24"

	linuxName    = "linux-1"
	linuxLease   = "10.244.0.0/24"
	linuxAddress = "192.168.0.10"
	linuxMAC     = "6a:00:00:00:00:0a"

	flanneldKubeconfig installer.Path = "k/flanneld.kubeconfig"
	// flanneldRuns is logged when flanneld has written subnet.env, and begins to follow its peers.
	flanneldRuns = "Running backend."
)

// flannelRBAC gives flanneld the rights that the rule flannel/rbac-denied asks for, and no more.
// The account in kube-system has none, and reader may not patch.
const flannelRBAC = `
{apiVersion: v1, kind: Namespace, metadata: {name: kube-flannel}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: flannel, namespace: kube-flannel}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: flannel, namespace: kube-system}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: flannel}
rules:
- {apiGroups: [""], resources: [pods], verbs: [get]}
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: flannel}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flannel}
subjects: [{kind: ServiceAccount, name: flannel, namespace: kube-flannel}]
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader, namespace: kube-flannel}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
subjects: [{kind: ServiceAccount, name: reader, namespace: kube-flannel}]
`

// startFlannelCluster returns a cluster with flannel's account, two Services and no Node.
// Its start is slow, so subtests share it, and each ends with [clearNodes].
func startFlannelCluster(t *testing.T) *lab.Cluster {
	t.Helper()
	cluster := lab.StartCluster(t, lab.ServiceRange)
	cluster.Kubectl("---"+flannelRBAC, "create", "--validate=false", "--filename=-")
	cluster.Await("auth", "can-i", "list", "nodes", "--as=system:serviceaccount:kube-flannel:reader")

	dns := []lab.Port{{Protocol: "UDP", Port: 53}}
	cluster.AddService(lab.Service{
		Namespace:  "kube-system",
		Name:       "kube-dns",
		ClusterIPs: []string{clusterDNS.String()},
		Ports:      dns,
		Slices:     []lab.Slice{{Ports: dns, Endpoints: []lab.Endpoint{{Address: "10.244.0.5", Node: linuxName}}}},
	})
	cluster.AddService(webService())
	return cluster
}

func webService(backends ...lab.Endpoint) lab.Service {
	return lab.Service{
		Name:       "web",
		ClusterIPs: []string{"10.96.0.80"},
		Ports:      []lab.Port{{Port: 80}},
		Slices:     []lab.Slice{{Ports: []lab.Port{{Port: 80}}, Endpoints: backends}},
	}
}

// clearNodes deletes the Nodes, and all that came with them.
func clearNodes(cluster *lab.Cluster) {
	cluster.Request(http.MethodDelete, "/api/v1/nodes", nil)
	cluster.Request(http.MethodDelete, "/api/v1/namespaces/default/pods", lab.Object{"gracePeriodSeconds": 0})
	cluster.Request(http.MethodDelete, "/api/v1/namespaces/kube-flannel/configmaps", nil)
	cluster.UpdateSlices(webService())
}

func flannelToken(cluster *lab.Cluster) string {
	return cluster.AccountToken("kube-flannel", "flannel", time.Now().Add(time.Hour))
}

func addWindowsNode(cluster *lab.Cluster, podCIDRs ...string) {
	cluster.AddNode(lab.Node{
		Name:      windowsName,
		OS:        source.Windows,
		Addresses: []string{lab.HostAddress},
		PodCIDRs:  podCIDRs,
		// As kubelet's. flanneld panics on a Node without any annotation.
		Annotations: map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
	})
}

// addLinuxNode adds flannel's ConfigMap, and a Node as a flanneld that read it would leave it.
func addLinuxNode(cluster *lab.Cluster, conf *flannelcfg.NetConf) {
	cluster.Request(http.MethodPost, "/api/v1/namespaces/kube-flannel/configmaps", lab.Object{
		"metadata": lab.Object{"name": "kube-flannel-cfg"},
		"data":     lab.Object{"net-conf.json": string(conf.Marshal())},
	})
	lease := lab.HostGWLease(linuxAddress)
	if settings := conf.Effective(source.Linux); settings.Backend == flannelcfg.VXLAN {
		lease = lab.VXLANLease(linuxAddress, settings.VNI, linuxMAC)
	}
	cluster.AddNode(lab.Node{
		Name:        linuxName,
		OS:          source.Linux,
		Addresses:   []string{linuxAddress},
		PodCIDRs:    []string{linuxLease},
		Annotations: lease,
	})
}

// addWebPod makes a running pod on the Windows node the backend of the Service web.
func addWebPod(cluster *lab.Cluster, addr netip.Addr) {
	const pods = "/api/v1/namespaces/default/pods"
	cluster.Request(http.MethodPost, pods, lab.Object{
		"metadata": lab.Object{"name": "web"},
		"spec":     lab.Object{"nodeName": windowsName, "containers": []lab.Object{{"name": "web", "image": "web"}}},
	})
	cluster.Request(http.MethodPatch, pods+"/web/status", lab.Object{
		"status": lab.Object{"phase": "Running", "podIP": addr, "podIPs": []lab.Object{{"ip": addr}}},
	})
	cluster.UpdateSlices(webService(lab.Endpoint{Address: addr.String(), Node: windowsName}))
}
