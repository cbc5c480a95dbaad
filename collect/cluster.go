package collect

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hnskit/hnskit/internal/bundle"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/source"
)

// Cluster says how to reach a cluster. The zero Cluster runs the kubectl on the
// PATH with its own defaults.
type Cluster struct {
	Kubectl    string
	Kubeconfig string
	Context    string
	// Timeout limits each call. The default is one minute.
	Timeout time.Duration
	// Run defaults to [Exec].
	Run Runner
}

// maxLoggedNodes bounds the nodes whose pods' logs are fetched.
const maxLoggedNodes = 20

func (k Cluster) call(ctx context.Context, read func(io.Reader) error, args ...string) error {
	if k.Kubeconfig != "" {
		args = append(args, "--kubeconfig="+k.Kubeconfig)
	}
	if k.Context != "" {
		args = append(args, "--context="+k.Context)
	}
	if k.Run == nil {
		k.Run = Exec
	}
	return stream(ctx, k.Run, cmp.Or(k.Timeout, time.Minute), read, cmp.Or(k.Kubectl, "kubectl"), args...)
}

// isUnreachable reports whether every further call would fail the same way.
func isUnreachable(err error) bool {
	text := err.Error()
	return errors.Is(err, exec.ErrNotFound) || strings.Contains(text, "Unable to connect to the server") || strings.Contains(text, "was refused")
}

func (c *collector) cluster(ctx context.Context, k Cluster) {
	var nodes []*kube.Node
	var pods []*kube.Pod
	configs := new(kube.Objects)
	for _, query := range []string{
		"nodes", "pods -A", "services -A", "endpointslices -A", "servicecidrs",
		"configmaps -n kube-system kubeadm-config kube-proxy kube-flannel-cfg --ignore-not-found", "configmaps -n kube-flannel kube-flannel-cfg --ignore-not-found",
		"events -A --field-selector=reason=FailedCreatePodSandBox",
	} {
		what := "kubectl get " + query
		started := c.begin("%s", strings.Fields(query)[0])
		var objects *kube.Objects
		err := k.call(ctx, func(r io.Reader) (err error) {
			objects, err = kube.Read("kubectl", r)
			return err
		}, slices.Concat([]string{"get"}, strings.Fields(query), []string{"-o", "json"})...)
		if err != nil {
			if c.fail(what, err); isUnreachable(err) || ctx.Err() != nil {
				return
			}
			continue
		}
		if strings.HasPrefix(query, "configmaps") { // two calls fill one file
			configs.Flannel, configs.Kubeadm = append(configs.Flannel, objects.Flannel...), append(configs.Kubeadm, objects.Kubeadm...)
			configs.Proxy, objects = append(configs.Proxy, objects.Proxy...), configs
		}
		nodes, pods = append(nodes, objects.Nodes.Items...), append(pods, objects.Pods.Items...)
		for name, data := range bundle.ClusterFiles(objects) {
			c.add(name, data, started)
		}
	}
	c.podLogs(ctx, k, nodes, pods)
}

// podLogs fetches flanneld's and kube-proxy's logs on Windows nodes, and one
// Linux flanneld's, which alone shows the port that it really uses.
func (c *collector) podLogs(ctx context.Context, k Cluster, nodes []*kube.Node, pods []*kube.Pod) {
	wanted, haveLinux := map[string]source.OS{}, false
	for _, n := range nodes {
		if n.OS == source.Windows && len(wanted) < maxLoggedNodes || n.OS == source.Linux && n.Lease.Managed && !haveLinux {
			wanted[n.Name], haveLinux = n.OS, haveLinux || n.OS == source.Linux
		}
	}
	for _, pod := range pods {
		os := wanted[pod.Node]
		isNetwork := strings.HasPrefix(pod.Name, "kube-flannel") && os != "" || strings.HasPrefix(pod.Name, "kube-proxy") && os == source.Windows
		if !isNetwork || pod.Namespace != "kube-system" && pod.Namespace != "kube-flannel" || ctx.Err() != nil {
			continue
		}
		started := c.begin("log of %s", pod.Key())
		var log []byte
		err := k.call(ctx, func(r io.Reader) (err error) {
			log, err = excerptLog(r)
			return err
		}, "logs", "--namespace="+pod.Namespace, "pod/"+pod.Name)
		if err != nil {
			c.fail("kubectl logs "+pod.Key(), err)
		} else {
			c.add(path.Join("nodes", pod.Node, "logs", pod.Name+".log"), log, started)
		}
	}
}
