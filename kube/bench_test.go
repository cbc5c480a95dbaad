package kube_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const podYAML = `apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2025-03-01T10:00:00Z"
  labels: {app: web, pod-template-hash: 5d9c7b6f4}
  name: web-5d9c7b6f4-x7k2p
  namespace: shop
  ownerReferences:
  - {apiVersion: apps/v1, blockOwnerDeletion: true, controller: true, kind: ReplicaSet, name: web-5d9c7b6f4, uid: a}
  resourceVersion: "48213"
  uid: 0b1f7c1e-5a55-4d0a-9d0e-3c1f6b2a7e11
spec:
  containers:
  - {args: [--port=8080], image: "registry.example/web:1.4", name: web, ports: [{containerPort: 8080, protocol: TCP}]}
  dnsPolicy: ClusterFirst
  nodeName: win-1
  restartPolicy: Always
  tolerations: [{effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}]
status:
  conditions:
  - {lastTransitionTime: "2025-03-01T10:00:05Z", status: "True", type: Ready}
  - {lastTransitionTime: "2025-03-01T10:00:00Z", status: "True", type: PodScheduled}
  hostIP: 192.0.2.21
  phase: Running
  podIP: 10.244.1.5
  podIPs: [{ip: 10.244.1.5}]
`

func BenchmarkReadPods(b *testing.B) {
	const pods = 150_000
	pod := asJSON(b, podYAML)
	text := `{"items": [` + strings.Repeat(pod+",", pods-1) + pod + `], "kind": "List"}`
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		o, err := read(text)
		require.NoError(b, err)
		require.Len(b, o.Pods.Items, pods)
	}
}
