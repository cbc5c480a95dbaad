package kube

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/internal/jsonread"
	"github.com/hnskit/hnskit/internal/yamljson"
	"github.com/hnskit/hnskit/source"
)

// Read streams Kubernetes objects from JSON or YAML in any of the usual
// encodings: lists, single objects or several documents, with or without a
// title above. Kinds that [Objects] has no place for are passed over.
//
// A list is marked complete if it came from a whole List with no problem, and
// for a namespaced kind only if it spans namespaces, as "kubectl get -A" does.
//
// The result is never nil: beside an error, which is [source.Problems], it
// holds all that could be read.
func Read(name string, r io.Reader, origin ...source.Origin) (*Objects, error) {
	d := decoder{objects: new(Objects)}
	problems := d.read(source.NewReader(r), source.Locate(name, origin...))
	if o := d.objects; len(problems) > 0 {
		o.Nodes.Complete, o.ServiceCIDRs.Complete = false, false
		o.Pods.Complete, o.Services.Complete, o.EndpointSlices.Complete = false, false, false
	}
	return d.objects, append(problems, d.inner...).Err()
}

// counts is the length of each list of an [Objects].
type counts struct{ nodes, cidrs, pods, services, slices int }

func (o *Objects) counts() counts {
	return counts{len(o.Nodes.Items), len(o.ServiceCIDRs.Items), len(o.Pods.Items), len(o.Services.Items), len(o.EndpointSlices.Items)}
}

// complete marks the kinds that a whole List added. It says nothing of the other documents of its file.
func (o *Objects) complete(before counts) {
	o.Nodes.Complete = o.Nodes.Complete || len(o.Nodes.Items) > before.nodes
	o.ServiceCIDRs.Complete = o.ServiceCIDRs.Complete || len(o.ServiceCIDRs.Items) > before.cidrs
	o.Pods.Complete = o.Pods.Complete || spansNamespaces(o.Pods.Items[before.pods:])
	o.Services.Complete = o.Services.Complete || spansNamespaces(o.Services.Items[before.services:])
	o.EndpointSlices.Complete = o.EndpointSlices.Complete || spansNamespaces(o.EndpointSlices.Items[before.slices:])
}

func (m Meta) namespace() string { return m.Namespace }

func spansNamespaces[T interface{ namespace() string }](items []T) bool {
	return slices.ContainsFunc(items, func(item T) bool { return item.namespace() != items[0].namespace() })
}

type decoder struct {
	r        *jsonread.Reader
	objects  *Objects
	embedded bool            // reading the text inside a ConfigMap
	inner    source.Problems // of such texts
}

func (d *decoder) read(text io.Reader, loc source.Locator) source.Problems {
	d.r = jsonread.New(asJSON(text), loc)
	for range d.r.Values() {
		for range d.r.Elements() {
			d.object("", 0)
		}
	}
	return d.r.Problems()
}

// asJSON converts YAML, which it knows by a kind or apiVersion line that comes before any JSON.
func asJSON(text io.Reader) io.Reader {
	in := bufio.NewReader(text)
	head, _ := in.Peek(in.Size()) // a read error comes again with the next read
	title, titleLines, inBody := 0, 0, false
	for line := range bytes.Lines(head) {
		key, _, isKey := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		inBody = inBody || isKey && len(key) > 0 && !bytes.ContainsAny(key, " \\@")
		switch {
		case jsonread.Opens(bytes.TrimLeft(line, " \t")) && (!inBody || line[0] > ' '):
			return in
		case isKey && (bytes.EqualFold(key, []byte("apiVersion")) || bytes.EqualFold(key, []byte("kind"))):
			_, _ = in.Discard(title) // cannot fail: the bytes were peeked
			return yamljson.NewReader(io.MultiReader(strings.NewReader(strings.Repeat("\n", titleLines)), in))
		case !inBody:
			title, titleLines = title+len(line), titleLines+1
		}
	}
	if longComment := len(head) == in.Size() && head[0] == '#'; inBody || longComment {
		return yamljson.NewReader(in)
	}
	return in
}

// object gathers the members of an object, because kubectl may give its kind last.
type object struct {
	Meta
	kind        string
	live        bool
	showsOwners bool // so a pod that names no controller has none
	deleting    bool
	more        bool // a list's next page was not fetched
	hasSpec     bool
	annotations flannelcfg.Annotations
	node        Node
	pod         Pod
	service     Service
	slice       EndpointSlice
	event       Event
	cidrs       []netip.Prefix
	phase       string
	config      *configs
}

func (o *object) configs() *configs {
	if o.config == nil {
		o.config = new(configs)
	}
	return o.config
}

func (o *object) touch(t time.Time) {
	if t.After(o.Changed) {
		o.Changed = t
	}
}

func (d *decoder) object(listKind string, depth int) {
	o := object{Meta: Meta{Pos: d.r.NextPos()}, kind: listKind}
	isList, before, problems := false, d.objects.counts(), len(d.r.Problems())
	for key := range d.r.Members() {
		switch string(key) {
		case "kind":
			o.kind = d.r.Shared()
		case "items":
			isList = d.items(strings.TrimSuffix(o.kind, "List"), depth)
		case "metadata":
			d.metadata(&o)
		case "spec":
			o.hasSpec = true
			d.spec(&o)
		case "status":
			d.status(&o)
		case "endpoints":
			d.endpoints(&o.slice)
		case "ports":
			o.slice.Ports = d.ports()
		default:
			d.eventMember(&o, key)
		}
	}
	switch {
	case d.r.Broken():
	case isList:
		// kubectl writes a list's kind last, so YAML that was cut short lacks it.
		if o.kind != "" && !o.more {
			d.objects.complete(before)
		}
	case !d.keep(&o) && o.kind != "":
		d.r.Forgive(problems) // another kind may give the same keys other types
	}
}

func (d *decoder) items(kind string, depth int) bool {
	if depth > 1 {
		return false
	}
	for range d.r.Elements() {
		d.object(kind, depth+1)
	}
	return true
}

func (d *decoder) eventMember(o *object, key []byte) {
	switch string(key) {
	case "reason":
		o.event.Reason = d.r.Shared()
	case "message", "note":
		o.event.Message, o.event.Pos = d.r.Text(), d.r.Pos()
	case "source", "deprecatedsource":
		d.member("host", func() { o.event.Node = d.r.Shared() })
	case "lasttimestamp", "eventtime":
		o.touch(d.r.Time())
	default:
		d.configMember(o, key)
	}
}

// member reads one member of an object and skips the rest.
func (d *decoder) member(name string, read func()) {
	for key := range d.r.Members() {
		if string(key) == name {
			read()
		}
	}
}

// keep files a finished object, and reports whether its kind has a place.
func (d *decoder) keep(o *object) bool {
	all := d.objects
	switch is := func(kind string) bool { return strings.EqualFold(o.kind, kind) }; {
	case is("Pod"):
		pod := o.pod
		pod.Meta, pod.Running = o.Meta, o.phase == "Running" && !o.deleting
		if pod.Owner == OwnerUnknown && o.showsOwners {
			pod.Owner = OwnerNone
		}
		all.Pods.Add(&pod, o.Pos)
	case is("EndpointSlice"):
		slice := o.slice
		slice.Meta = o.Meta
		all.EndpointSlices.Add(&slice, o.Pos)
	case is("Service"):
		service := o.service
		service.Meta, service.Type = o.Meta, cmp.Or(service.Type, ClusterIP)
		all.Services.Add(&service, o.Pos)
	case is("Node"):
		all.Nodes.Add(d.node(o), o.Pos)
	case is("ServiceCIDR"):
		all.ServiceCIDRs.Add(&ServiceCIDR{Meta: o.Meta, CIDRs: o.cidrs}, o.Pos)
	case is("Event"):
		event := o.event
		o.Pos = cmp.Or(event.Pos, o.Pos)
		event.Meta = o.Meta
		all.Events = append(all.Events, &event)
	case is("KubeProxyConfiguration"): // even one that sets nothing replaces the flags
		return d.keepConfig(o, o.configs())
	default:
		return o.config != nil && d.keepConfig(o, o.config)
	}
	return true
}

func (d *decoder) keepConfig(o *object, c *configs) bool {
	all := d.objects
	switch strings.ToLower(o.kind) {
	case "configmap":
		if c.flannel.NetConf != nil {
			c.flannel.Meta, c.flannel.Manifest = o.Meta, !o.live
			all.Flannel = append(all.Flannel, &c.flannel)
		}
	case "clusterconfiguration":
		c.kubeadm.Pos = cmp.Or(c.kubeadm.Pos, o.Pos)
		all.Kubeadm = append(all.Kubeadm, &c.kubeadm)
	case "kubeletconfiguration":
		c.kubelet.Pos, c.kubelet.InConfigMap = cmp.Or(c.kubelet.Pos, o.Pos), d.embedded
		all.Kubelet = append(all.Kubelet, &c.kubelet)
	case "kubeproxyconfiguration":
		c.proxy.Pos, c.proxy.InConfigMap = o.Pos, d.embedded
		all.Proxy = append(all.Proxy, &c.proxy)
	default:
		return false
	}
	return true
}

func (d *decoder) node(o *object) *Node {
	node := o.node
	node.Meta, node.Partial, node.PodCIDRPos = o.Meta, !o.hasSpec, cmp.Or(node.PodCIDRPos, o.Pos)
	var err error
	node.Lease, err = flannelcfg.ParseLease(o.annotations)
	d.inner = append(d.inner, source.ProblemsOf(err)...)
	return &node
}
