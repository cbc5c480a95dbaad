// Package hcninstaller is a small node installer that calls HNS through hcsshim, with no interface or other seam
// for tests. Its test runs on Linux all the same:
//
//	GOOS=windows go test -exec hnswine ./examples/hcninstaller
package hcninstaller

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path"

	"github.com/Microsoft/hcsshim/hcn"

	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/sourcevip"
)

// Installer sets up one node.
type Installer struct {
	// Disk is C:\.
	Disk  *os.Root
	Files *installer.Files
	// HostLocal runs host-local.exe with the call's Env and Request, and returns what it prints.
	HostLocal func(sourcevip.Call) ([]byte, error)
}

// Prepare does what must be done before flanneld starts.
func (in Installer) Prepare() error {
	for name, file := range in.Files.FS() {
		if err := in.write(name, file.Data); err != nil {
			return err
		}
	}
	return ensureExternalNetwork()
}

// ensureExternalNetwork makes the network that keeps the vSwitch in place while flanneld replaces its own.
func ensureExternalNetwork() error {
	const name = "External"
	_, err := hcn.GetNetworkByName(name)
	if !hcn.IsNotFoundError(err) {
		return err
	}
	network := hcn.HostComputeNetwork{
		Name:          name,
		Type:          hcn.Overlay,
		SchemaVersion: hcn.V2SchemaVersion(),
		Ipams: []hcn.Ipam{{Subnets: []hcn.Subnet{{
			IpAddressPrefix: "192.168.255.0/30",
			Routes:          []hcn.Route{{NextHop: "192.168.255.1", DestinationPrefix: "0.0.0.0/0"}},
			Policies:        []json.RawMessage{[]byte(`{"Type":"VSID","Settings":{"IsolationId":9999}}`)},
		}}}},
	}
	if _, err := network.Create(); err != nil {
		return fmt.Errorf("create network %s: %w", name, err)
	}
	return nil
}

// SourceVIP returns the address for kube-proxy's --source-vip. Call it once flanneld has made the pod network.
func (in Installer) SourceVIP() (netip.Addr, error) {
	subnet, err := podSubnet(in.Files.CNI.Network)
	if err != nil {
		return netip.Addr{}, err
	}
	saved, err := in.savedVIP()
	if err != nil {
		return netip.Addr{}, err
	}
	// The usual start scripts leave this check out, and so break when the node joins again.
	if subnet.Contains(saved) {
		return saved, nil
	}
	return in.reserveVIP()
}

func podSubnet(name string) (netip.Prefix, error) {
	network, err := hcn.GetNetworkByName(name)
	if err != nil {
		return netip.Prefix{}, err
	}
	if len(network.Ipams) == 0 || len(network.Ipams[0].Subnets) == 0 {
		return netip.Prefix{}, fmt.Errorf("network %s has no subnet", name)
	}
	return netip.ParsePrefix(network.Ipams[0].Subnets[0].IpAddressPrefix)
}

// savedVIP returns the zero address if no earlier start saved one.
func (in Installer) savedVIP() (netip.Addr, error) {
	file := in.Files.Layout.SourceVIP
	data, err := in.Disk.ReadFile(string(file))
	if errors.Is(err, fs.ErrNotExist) {
		return netip.Addr{}, nil
	}
	if err != nil {
		return netip.Addr{}, err
	}
	result, _ := sourcevip.ParseResult(file.String(), data) // a damaged file holds no address
	return result.VIP().Value, nil
}

func (in Installer) reserveVIP() (netip.Addr, error) {
	call := sourcevip.Call{Command: "DEL", Owner: sourcevip.ScriptOwner(), Request: in.Files.Request}
	if _, err := in.HostLocal(call); err != nil {
		return netip.Addr{}, err
	}
	call.Command = "ADD"
	answer, err := in.HostLocal(call)
	if err != nil {
		return netip.Addr{}, err
	}
	if err := in.write(string(in.Files.Layout.SourceVIP), answer); err != nil {
		return netip.Addr{}, err
	}
	return in.savedVIP()
}

func (in Installer) write(name string, data []byte) error {
	if err := in.Disk.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return in.Disk.WriteFile(name, data, 0o644)
}
