// Package hnskit finds why a Windows Kubernetes node's network is broken.
//
// A node's network is described in many places: the Node object, net-conf.json,
// subnet.env, the CNI file, host-local's directory, HNS and kube-proxy's flags.
// Most outages are two of them disagreeing. [Load] reads whichever are at hand,
// as files, archives, logs or pasted text, and keeps the file and line of every
// value. [Check] names each cause with its evidence and repair, and [Trace]
// follows a packet through the same model. Both are pure functions that run on
// any system.
//
// Input that is absent is unknown, never empty: a rule that needs it is listed
// as skipped, with the command that gets it.
//
// # Packages
//
// Five packages each parse, validate and write one subject, and are useful alone:
//
//   - [github.com/hnskit/hnskit/cidr]: the address plan
//   - [github.com/hnskit/hnskit/flannelcfg]: net-conf.json, subnet.env and leases
//   - [github.com/hnskit/hnskit/cniconf]: CNI files and host-local's store
//   - [github.com/hnskit/hnskit/hnsmodel]: HNS objects and error codes
//   - [github.com/hnskit/hnskit/sourcevip]: kube-proxy's source VIP
//
// Package [rules] holds the catalogue and takes rules of your own;
// [github.com/hnskit/hnskit/report] renders results. For installers,
// [github.com/hnskit/hnskit/installer] generates a node's files and
// [github.com/hnskit/hnskit/hnstest] tests them against a fake HNS.
// [github.com/hnskit/hnskit/collect] gathers a real node's state.
package hnskit
