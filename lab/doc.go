// Package lab holds hnskit against the real kube-proxy, flanneld and CNI plugins.
// They run as unmodified Windows programs under Wine, with a real API server and
// hnstest's fake HNS, in a network namespace that leads nowhere.
//
//	go test -C lab -count=1 -timeout 40m .
//
// The package itself is the harness: [Main] isolates the tests, [Cluster] is the
// control plane, and [Host] is the Windows machine. It runs on Linux only, and
// docs/lab.md lists what it needs.
package lab
