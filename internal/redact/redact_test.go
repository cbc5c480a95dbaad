package redact

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hidden has each secret between ‹ and ›.
var hidden = []string{
	`password=‹hunter2› next`,
	`kubelet --token ‹hunter2› --v=4`,
	`kubelet --token=‹hunter2› --v=4`,
	`FLAG: --etcd-password="‹two words›"`,
	`$Password = '‹two words›'`,
	`Join.ps1 -Token ‹hunter2› -Verbose`,
	`token: ‹hunter2›`,
	`{"KubeadmToken": "‹hunter2›", "ClusterCidr": "10.244.0.0/16"}`,
	`{"Type":"wireguard","PSK":"‹a\"b›"}`,
	`{"args": ["--agent-token", "‹hunter2›", "--v=4"]}`,
	`msg="config {\"secret\":\"‹hunter2›\"}"`,
	`"password": "‹cut off at the end`,
	`client-key-data: ‹LS0tLS1CRUdJTg==›`,
	`Authorization: Bearer ‹abcdefgh.12345678›`,
	`proxy https://admin:‹p@ss›@proxy.example:3128/`,
	`joining with ‹K10` + strings.Repeat("0a", 32) + `::server:hunter2›`,
	`got ‹eyJhbGciOiJub25lIn0.eyJzdWIiOiJ0ZXN0In0.c2ln› back`,
	`bootstrap with ‹abcdef.0123456789abcdef› now`,
	`CLI flags config: {etcdUsername: etcdPassword:‹two words› version:false kubeSubnetMgr:true}`,
	`{"key": "-----BEGIN EC PRIVATE KEY-----‹\nAAAA\n›-----END EC PRIVATE KEY-----\n"}`,
	"a\r\n-----BEGIN PRIVATE KEY-----\r\n‹AAAA/+bb›\r\n‹cc==›\r\n-----END PRIVATE KEY-----\r\nready\r\n",
}

func TestHidesOnlyTheSecret(t *testing.T) {
	for _, marked := range hidden {
		var want strings.Builder
		for rest, found := marked, true; found; {
			var before string
			before, rest, found = strings.Cut(rest, "‹")
			if want.WriteString(before); found {
				want.WriteString(Mark)
				_, rest, _ = strings.Cut(rest, "›")
			}
		}
		got := Text(strings.NewReplacer("‹", "", "›", "").Replace(marked))
		assert.Equal(t, want.String(), got)
		assert.Equal(t, got, Text(got), "a second pass changes nothing")
	}
}

func TestKeepsWhatRulesRead(t *testing.T) {
	for _, text := range []string{
		`kube-proxy.exe --source-vip=10.244.4.2 --network-name=flannel.4096 --kubeconfig=C:\k\config`,
		`CLI flags config: {etcdUsername: etcdPassword: version:false kubeSubnetMgr:true}`,
		`open /var/run/secrets/kubernetes.io/serviceaccount/token failed`,
		`FLAG: --token=""`,
		`--use-token --v=4`,
		`{"useToken": true, "secrets": {"count": 2}}`,
		`Get "https://10.96.0.1:443/api/v1/nodes/win-1": dial tcp 10.96.0.1:443: i/o timeout`,
		"FLANNEL_MTU=1450\r\n\r\nFLANNEL_IPMASQ=true",
	} {
		assert.Equal(t, text, Text(text))
	}
}

func TestShorten(t *testing.T) {
	assert.Equal(t, "short", Shorten("short", 5))
	assert.Equal(t, "ab … yz", Shorten("abcdwxyz", 4))
	assert.True(t, utf8.ValidString(Shorten(strings.Repeat("é", 10), 6)))
}

func FuzzSecretInJSON(f *testing.F) {
	for _, seed := range []string{"hunter2", `a"b`, `back\`, "it's", " spaced ", "x=y: z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, secret string) {
		text, err := json.Marshal(map[string]string{"password": "x" + secret, "subnet": "10.244.4.0/24"})
		require.NoError(t, err)
		assert.JSONEq(t, `{"password": "[redacted]", "subnet": "10.244.4.0/24"}`, Line(string(text)))
	})
}
