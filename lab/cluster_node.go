package lab

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/hnskit/hnskit/source"
)

// Node is a Node as its kubelet registers it.
type Node struct {
	Name      string
	OS        source.OS
	Addresses []string
	// PodCIDRs may be empty, and are then assigned if the cluster's AssignPodCIDRs was called.
	PodCIDRs []string
	// Kubelet is its version. The default is v1.37.3.
	Kubelet     string
	Annotations map[string]string
}

// AddNode registers a Node.
func (c *Cluster) AddNode(n Node) {
	c.tb.Helper()
	var addresses []Object
	for _, address := range n.Addresses {
		addresses = append(addresses, Object{"type": "InternalIP", "address": address})
	}
	spec := Object{}
	if len(n.PodCIDRs) > 0 {
		spec = Object{"podCIDR": n.PodCIDRs[0], "podCIDRs": n.PodCIDRs}
	}
	c.Request(http.MethodPost, "/api/v1/nodes", Object{
		"metadata": Object{"name": n.Name, "labels": Object{"kubernetes.io/os": n.OS}, "annotations": n.Annotations},
		"spec":     spec,
		"status": Object{
			"addresses": addresses,
			"nodeInfo": Object{
				"operatingSystem":         n.OS,
				"kubeletVersion":          cmp.Or(n.Kubelet, "v1.37.3"),
				"containerRuntimeVersion": "containerd://1.7.22",
			},
		},
	})
}

// DeleteNode deletes a Node.
func (c *Cluster) DeleteNode(name string) {
	c.tb.Helper()
	c.Request(http.MethodDelete, "/api/v1/nodes/"+name, nil)
}

// VXLANLease returns the annotations that flanneld gives its Node under vxlan.
func VXLANLease(address string, vni int, vtepMAC string) map[string]string {
	return lease(address, "vxlan", fmt.Sprintf(`{"VNI":%d,"VtepMAC":%q}`, vni, vtepMAC))
}

// HostGWLease returns the annotations that flanneld gives its Node under host-gw.
func HostGWLease(address string) map[string]string {
	return lease(address, "host-gw", "null")
}

func lease(address, backend, data string) map[string]string {
	return map[string]string{
		"flannel.alpha.coreos.com/kube-subnet-manager": "true",
		"flannel.alpha.coreos.com/public-ip":           address,
		"flannel.alpha.coreos.com/backend-type":        backend,
		"flannel.alpha.coreos.com/backend-data":        data,
	}
}
