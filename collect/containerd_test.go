package collect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/rules"
)

const (
	containerdHome = "Program Files/containerd/"
	mainConfig     = containerdHome + "config.toml"
	ownDir         = "cni/in use"
	// ownSettings name ownDir, and hold secrets of several kinds.
	ownSettings = `version = 2
[plugins."io.containerd.grpc.v1.cri".cni]
  conf_dir = 'C:\cni\in use'
  bin_dir = 'C:\cni\bin'
  note = "swordfish"
[plugins."io.containerd.grpc.v1.cri".registry.configs."r.example".auth]
  username = "swordfish" # swordfish
[plugins."io.containerd.tracing.processor.v1.otlp"]
  headers = "swordfish"
`
)

// withOwnCNIDir returns a healthy node whose CNI files only containerd's configuration can lead to.
func withOwnCNIDir(files map[string]string) *world {
	w := newWorld(hnstest.NewCluster())
	w.disk[ownDir+"/10-flannel.conf"] = w.disk[cniFile]
	delete(w.disk, cniFile)
	for _, plugin := range []string{"flannel", "sdnoverlay", "host-local"} {
		w.write("cni/bin/"+plugin+".exe", "MZ")
	}
	for name, text := range files {
		w.write(name, text)
	}
	return w
}

func importing(patterns ...string) string {
	return "version = 2\nimports = ['" + strings.Join(patterns, "', '") + "']\n"
}

func TestFindsContainerdsConfiguration(t *testing.T) {
	const elsewhere = "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.cni]\nconf_dir = 'C:/elsewhere'\n"
	rke2Config := string(installer.RKE2.Layout().Root.Join("agent/etc/containerd/config.toml"))
	for name, c := range map[string]struct {
		files            map[string]string
		process, service string
		// unused is a file that containerd does not read.
		unused string
	}{
		"an import": {files: map[string]string{mainConfig: importing("cni.toml"), containerdHome + "cni.toml": ownSettings}},
		"the last match of a pattern": {files: map[string]string{
			mainConfig: importing(`C:\conf.d\*.toml`), "conf.d/1.toml": elsewhere, "conf.d/2.toml": ownSettings,
		}},
		"imports in a circle": {files: map[string]string{
			mainConfig:                importing("a.toml"),
			containerdHome + "a.toml": importing("config.toml", "b.toml"),
			containerdHome + "b.toml": ownSettings,
		}},
		"--config": {
			files:   map[string]string{"my files/c.toml": ownSettings, mainConfig: elsewhere},
			process: `containerd.exe containerd --run-service --config "C:\my files\c.toml"`,
			unused:  mainConfig,
		},
		"-c": {files: map[string]string{"c.toml": ownSettings}, process: `containerd.exe containerd -c c:/c.toml`},
		"a stopped service": {
			files:   map[string]string{"c.toml": ownSettings},
			service: `"C:\Program Files\containerd\containerd.exe" --run-service --config=C:\c.toml`,
		},
		"the default, beside RKE2's old file": {
			files:   map[string]string{mainConfig: ownSettings, rke2Config: elsewhere},
			process: `containerd.exe containerd --run-service`,
			unused:  rke2Config,
		},
		"the default, beside Docker's containerd": {
			files:   map[string]string{mainConfig: ownSettings},
			process: `containerd.exe containerd --config C:\ProgramData\docker\containerd\containerd.toml`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := withOwnCNIDir(c.files)
			w.outputs["Win32_Process"] += c.process
			w.outputs["Win32_Service"] = c.service
			r := w.collect(t)
			assert.Empty(t, r.Failures())
			assert.Contains(t, r.manifest.Directories, onNode+ownDir)
			assert.Empty(t, r.causes())
			assert.True(t, r.report.Ran(rules.CNIServiceRouteMissing), "the CNI file must be found")
			for file := range c.files {
				text, taken := r.files[onNode+file]
				assert.Equal(t, file != c.unused, taken, file)
				assert.NotContains(t, text, "swordfish", file)
			}
		})
	}
}

func TestPartOfContainerdsConfigurationProvesNothing(t *testing.T) {
	flood := map[string]string{mainConfig: importing("C:/conf.d/*")}
	for i := range 200 {
		flood[fmt.Sprint("conf.d/", i)] = ""
	}
	for name, c := range map[string]struct {
		files           map[string]string
		process, denied string
	}{
		"--config is on another drive":  {process: `containerd.exe containerd --config D:\c.toml`},
		"an import is on another drive": {files: map[string]string{mainConfig: importing(`D:\c.toml`)}},
		"an import is not TOML": {
			files: map[string]string{mainConfig: importing("C:/c.toml"), "c.toml": "swordfish swordfish"},
		},
		"a pattern's directory is denied": {
			files:  map[string]string{mainConfig: importing("C:/conf.d/*.toml"), "conf.d/1.toml": ownSettings},
			denied: "conf.d",
		},
		"a pattern matches too much": {files: flood},
	} {
		t.Run(name, func(t *testing.T) {
			w := withOwnCNIDir(c.files)
			w.outputs["Win32_Process"] += c.process
			w.deny(c.denied)
			r := w.collect(t)
			assert.Len(t, r.Failures(), 1)
			assert.NotContains(t, fmt.Sprint(r.files), "swordfish")
			assert.Empty(t, r.causes())
		})
	}
}
