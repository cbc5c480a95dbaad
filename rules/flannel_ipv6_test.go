package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hnskit/hnskit/rules"
)

func TestAMissingIPv6AddressIsUnsupportedOnlyOnWindows(t *testing.T) {
	exits := klog("Could not find valid interface matching LAN: failed to find IPv6 address for interface LAN") + "\n" +
		klog("Failed to find interface to use that matches the interfaces and/or regexes provided")
	const windows = `C:\k\flanneld.exe --kube-subnet-mgr --net-config-path=C:\k\net-conf.json`

	assert.Equal(t, []rules.ID{rules.FlannelBackendUnsupported}, causes(check(t, pasted(windows, exits))))
	assert.Equal(t, []rules.ID{rules.HostProgramFailed}, causes(check(t, pasted(exits))))
}
