package lab

import (
	"cmp"
	"net/http"
	"strings"
)

// Service is a Service and its EndpointSlices. Empty fields are left to the API server.
type Service struct {
	// Namespace defaults to "default".
	Namespace, Name     string
	Labels, Annotations map[string]string
	Type                string
	// ClusterIPs is {"None"} for a headless Service.
	ClusterIPs                   []string
	DualStack                    bool
	Ports                        []Port
	ExternalIPs                  []string
	Ingress                      []Ingress
	ExternalLocal, InternalLocal bool
	ClientAffinity               bool
	Slices                       []Slice
}

// Port is a port of a Service or of a slice.
type Port struct {
	Name     string `json:"name"`
	Protocol string `json:"protocol,omitempty"`
	Port     int    `json:"port,omitempty"`
	// TargetPort is a number or a name.
	TargetPort any `json:"targetPort,omitempty"`
	NodePort   int `json:"nodePort,omitempty"`
}

// Ingress is an address of a Service's outside load balancer.
type Ingress struct {
	IP       string `json:"ip,omitempty"`
	IPMode   string `json:"ipMode,omitempty"`
	Hostname string `json:"hostname,omitempty"`
}

// Slice is an EndpointSlice.
type Slice struct {
	// Name is added to the Service's.
	Name      string
	IPv6      bool
	Ports     []Port
	Endpoints []Endpoint
}

// Endpoint is one backend.
type Endpoint struct {
	Address string
	// Node is empty for an address outside the cluster.
	Node       string
	Conditions Conditions
}

// Conditions are a backend's. One that is nil is left out.
type Conditions struct {
	Ready       *bool `json:"ready,omitempty"`
	Serving     *bool `json:"serving,omitempty"`
	Terminating *bool `json:"terminating,omitempty"`
}

// AddService creates a Service and its slices.
func (c *Cluster) AddService(s Service) {
	c.tb.Helper()
	c.Request(http.MethodPost, s.collection(), s.object())
	if len(s.Ingress) > 0 {
		c.setIngress(s)
	}
	for _, slice := range s.Slices {
		c.Request(http.MethodPost, s.sliceCollection(), s.sliceObject(slice))
	}
}

// UpdateService replaces a Service, and leaves its slices as they are.
func (c *Cluster) UpdateService(s Service) {
	c.tb.Helper()
	c.Request(http.MethodPut, s.collection()+"/"+s.Name, s.object())
	c.setIngress(s)
}

// UpdateSlices replaces a Service's slices, which must exist.
func (c *Cluster) UpdateSlices(s Service) {
	c.tb.Helper()
	for _, slice := range s.Slices {
		c.Request(http.MethodPut, s.sliceCollection()+"/"+s.sliceName(slice), s.sliceObject(slice))
	}
}

// DeleteService deletes a Service and its slices.
func (c *Cluster) DeleteService(s Service) {
	c.tb.Helper()
	c.Request(http.MethodDelete, s.collection()+"/"+s.Name, nil)
	for _, slice := range s.Slices {
		c.Request(http.MethodDelete, s.sliceCollection()+"/"+s.sliceName(slice), nil)
	}
}

func (c *Cluster) setIngress(s Service) {
	c.tb.Helper()
	status := Object{"status": Object{"loadBalancer": Object{"ingress": s.Ingress}}}
	c.Request(http.MethodPatch, s.collection()+"/"+s.Name+"/status", status)
}

func (s Service) collection() string {
	return "/api/v1/namespaces/" + cmp.Or(s.Namespace, "default") + "/services"
}

func (s Service) sliceCollection() string {
	return "/apis/discovery.k8s.io/v1/namespaces/" + cmp.Or(s.Namespace, "default") + "/endpointslices"
}

func (s Service) sliceName(slice Slice) string {
	return strings.TrimSuffix(s.Name+"-"+slice.Name, "-")
}

func (s Service) object() Object {
	spec := Object{"type": s.Type, "ports": s.Ports, "externalIPs": s.ExternalIPs}
	if s.Type == "ExternalName" {
		spec["externalName"] = "elsewhere.invalid"
	}
	if len(s.ClusterIPs) > 0 {
		spec["clusterIP"] = s.ClusterIPs[0]
		spec["clusterIPs"] = s.ClusterIPs
	}
	if s.DualStack {
		spec["ipFamilyPolicy"] = "RequireDualStack"
	}
	if s.ExternalLocal {
		spec["externalTrafficPolicy"] = "Local"
	}
	if s.InternalLocal {
		spec["internalTrafficPolicy"] = "Local"
	}
	if s.ClientAffinity {
		spec["sessionAffinity"] = "ClientIP"
	}
	return Object{"metadata": Object{"name": s.Name, "labels": s.Labels, "annotations": s.Annotations}, "spec": spec}
}

func (s Service) sliceObject(slice Slice) Object {
	var endpoints []Object
	for _, e := range slice.Endpoints {
		endpoint := Object{"addresses": []string{e.Address}, "conditions": e.Conditions}
		if e.Node != "" {
			endpoint["nodeName"] = e.Node
		}
		endpoints = append(endpoints, endpoint)
	}
	family := "IPv4"
	if slice.IPv6 {
		family = "IPv6"
	}
	return Object{
		"metadata":    Object{"name": s.sliceName(slice), "labels": Object{"kubernetes.io/service-name": s.Name}},
		"addressType": family,
		"ports":       slice.Ports,
		"endpoints":   endpoints,
	}
}
