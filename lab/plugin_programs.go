package lab

// The programs that give a pod its network, beside the plugins that make its endpoint.
var (
	// FlannelPlugin is flannel's meta-plugin, in the last release that came with the CNI project's plugins.
	// It accepts no cniVersion after 0.4.0.
	FlannelPlugin = Program{"programs/flannel-plugin", "github.com/containernetworking/plugins/plugins/meta/flannel"}
	// PluginRuntime is the lab's own. It stands in for containerd, and calls the plugins through the same library.
	PluginRuntime = Program{".", "github.com/hnskit/hnskit/lab/plugin_runtime"}
)
