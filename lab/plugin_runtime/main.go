// Plugin_runtime gives pods their network as a container runtime does, through libcni.
//
// It reads a JSON array of pods, and prints one with each pod's error, or "" where there was none.
// One run takes many pods, since starting Wine costs more than the plugins do.
package main

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/containernetworking/cni/libcni"
	"github.com/containernetworking/cni/pkg/invoke"
)

type pod struct {
	Sandbox, Namespace string
	// File is the CNI file, and Binaries the plugins' directory.
	File, Binaries string
	DNS            []string
}

func main() {
	var pods []pod
	if err := json.NewDecoder(os.Stdin).Decode(&pods); err != nil {
		log.Fatal(err)
	}
	failures := make([]string, len(pods))
	for i, p := range pods {
		if err := add(p); err != nil {
			failures[i] = err.Error()
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(failures); err != nil {
		log.Fatal(err)
	}
}

func add(p pod) error {
	list, err := load(p.File)
	if err != nil {
		return err
	}
	list.Plugins[0], err = onDriveC(list.Plugins[0])
	if err != nil {
		return err
	}
	cni := libcni.NewCNIConfig([]string{p.Binaries}, &invoke.DefaultExec{RawExec: &invoke.RawExec{Stderr: io.Discard}})
	_, err = cni.AddNetworkList(context.Background(), list, &libcni.RuntimeConf{
		ContainerID:    p.Sandbox,
		NetNS:          p.Namespace,
		IfName:         "eth0",
		CapabilityArgs: map[string]any{"dns": map[string]any{"Servers": p.DNS}},
	})
	return err
}

// onDriveC puts a drive before the two paths of flannel's plugin. Windows takes a path that
// begins with a forward slash for one on the current drive, but Wine takes it for Linux's.
func onDriveC(flannel *libcni.PluginConfig) (*libcni.PluginConfig, error) {
	paths := struct{ SubnetFile, DataDir string }{"/run/flannel/subnet.env", "/var/lib/cni/flannel"}
	if err := json.Unmarshal(flannel.Bytes, &paths); err != nil {
		return nil, err
	}
	return libcni.InjectConf(flannel, map[string]any{
		"subnetFile": "C:" + paths.SubnetFile,
		"dataDir":    "C:" + paths.DataDir,
	})
}

func load(file string) (*libcni.NetworkConfigList, error) {
	if filepath.Ext(file) == ".conflist" {
		return libcni.NetworkConfFromFile(file)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	plugin, err := libcni.NetworkPluginConfFromBytes(data)
	if err != nil {
		return nil, err
	}
	return libcni.ConfListFromConf(plugin) //nolint:staticcheck // containerd still loads a single plugin this way
}
