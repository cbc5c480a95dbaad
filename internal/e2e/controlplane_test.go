//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// controlPlane is etcd, kube-apiserver and the controller that assigns podCIDRs.
// Its kubeconfig has the contexts admin, collector and nobody; nobody is the current one.
type controlPlane struct {
	t               *testing.T
	dir, kubeconfig string
}

func startControlPlane(t *testing.T, pods, services string) *controlPlane {
	t.Helper()
	cp := &controlPlane{t: t, dir: t.TempDir()}
	t.Setenv("KUBECACHEDIR", cp.dir)
	ports := freePorts(t, 3)
	client, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	cp.start("etcd", "--data-dir="+filepath.Join(cp.dir, "etcd"), "--unsafe-no-fsync", "--listen-client-urls="+client, "--advertise-client-urls="+client,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	var tokens, users string
	for user, group := range map[string]string{"admin": "system:masters", "collector": "hnskit-collectors", "nobody": "none"} {
		token := rand.Text()
		tokens += fmt.Sprintf("%s,%s,%[2]s,%s\n", token, user, group)
		users += fmt.Sprintf("{name: %s, user: {token: %s}}, ", user, token)
	}
	kubeconfig := func(current string) string {
		return cp.write(current+".kubeconfig", fmt.Sprintf(`--- {apiVersion: v1, kind: Config, current-context: %s, users: [%s],
			clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: apiserver.crt}}],
			contexts: [{name: admin, context: {cluster: test, user: admin}}, {name: collector, context: {cluster: test, user: collector}},
				{name: nobody, context: {cluster: test, user: nobody}}]}`, current, users, ports[2]))
	}
	cp.kubeconfig = kubeconfig("nobody")
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	keyFile := cp.write("accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	cp.start("kube-apiserver", "--etcd-servers="+client, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+ports[2],
		"--endpoint-reconciler-type=none", "--cert-dir="+cp.dir, "--service-cluster-ip-range="+services, "--disable-admission-plugins=ServiceAccount",
		"--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile, "--service-account-issuer=https://hnskit.invalid",
		"--token-auth-file="+cp.write("tokens.csv", tokens), "--authorization-mode=RBAC",
		// The Nodes' internal addresses are made up and must never be dialled. Their external one is loopback.
		"--kubelet-preferred-address-types=ExternalIP")
	cp.await("get", "--raw=/readyz")
	cp.start("kube-controller-manager", "--kubeconfig="+kubeconfig("admin"), "--secure-port=0", "--leader-elect=false",
		"--controllers=node-ipam-controller", "--allocate-node-cidrs", "--cluster-cidr="+pods, "--service-cluster-ip-range="+services)
	return cp
}

func freePorts(t *testing.T, n int) (ports []string) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func (cp *controlPlane) write(name, text string) string {
	name = filepath.Join(cp.dir, name)
	require.NoError(cp.t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

// start runs a server until the test ends, and shows the end of its log if the test fails.
func (cp *controlPlane) start(program string, args ...string) {
	var log strings.Builder
	cmd := exec.CommandContext(cp.t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	require.NoError(cp.t, cmd.Start())
	cp.t.Cleanup(func() {
		if _ = cmd.Wait(); cp.t.Failed() { // the context has killed it
			cp.t.Logf("%s: …%s", program, log.String()[max(log.Len()-600, 0):])
		}
	})
}

func (cp *controlPlane) command(stdin string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(cp.t.Context(), "kubectl", append([]string{"--kubeconfig=" + cp.kubeconfig, "--context=admin"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	return cmd
}

// kubectl runs as the administrator.
func (cp *controlPlane) kubectl(stdin string, args ...string) string {
	cp.t.Helper()
	return output(cp.t, cp.command(stdin, args...))
}

// await repeats a kubectl command until it succeeds.
func (cp *controlPlane) await(args ...string) {
	cp.t.Helper()
	require.EventuallyWithT(cp.t, func(t *assert.CollectT) {
		out, err := cp.command("", args...).CombinedOutput()
		assert.NoError(t, err, "%s", out)
	}, 3*time.Minute, 300*time.Millisecond)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%v\n%s%s", cmd, out, &stderr)
	return string(out)
}
