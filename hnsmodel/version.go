package hnsmodel

import (
	"cmp"
	"fmt"
	"slices"
)

// Version is HNS's own version, which rises with Windows updates. The zero
// Version is unknown.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Compare orders versions, so that 11.10 comes after 11.2.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Major, other.Major), cmp.Compare(v.Minor, other.Minor))
}

// Feature is something that only some versions of HNS can do.
type Feature string

// The features, named as in hcsshim.
const (
	FeatureACL                Feature = "ACL"
	FeatureAPIV2              Feature = "API V2"
	FeatureRemoteSubnet       Feature = "RemoteSubnet"
	FeatureHostRoute          Feature = "HostRoute"
	FeatureDSR                Feature = "DSR"
	FeatureSlash32Prefixes    Feature = "Slash32EndpointPrefixes"
	FeatureVXLANPort          Feature = "VxlanPort"
	FeatureIPv6DualStack      Feature = "IPv6DualStack"
	FeatureSessionAffinity    Feature = "SessionAffinity"
	FeatureSetPolicy          Feature = "SetPolicy"
	FeatureL4Proxy            Feature = "L4Proxy"
	FeatureL4WFPProxy         Feature = "L4WfpProxy"
	FeatureTierACL            Feature = "TierAcl"
	FeatureNetworkACL         Feature = "NetworkACL"
	FeatureDisableHostPort    Feature = "DisableHostPort"
	FeatureModifyLoadBalancer Feature = "ModifyLoadbalancer"
)

// introduced lists, for each feature, the versions that brought it. The last
// holds for all later versions, each other only within its major version.
var introduced = map[Feature][]Version{
	FeatureACL:                {{7, 2}},
	FeatureAPIV2:              {{9, 2}},
	FeatureRemoteSubnet:       {{9, 2}},
	FeatureHostRoute:          {{9, 2}},
	FeatureDSR:                {{9, 3}, {10, 2}},
	FeatureSlash32Prefixes:    {{9, 3}, {10, 4}},
	FeatureVXLANPort:          {{10, 3}},
	FeatureIPv6DualStack:      {{11, 10}},
	FeatureSessionAffinity:    {{12, 0}},
	FeatureSetPolicy:          {{13, 0}},
	FeatureL4Proxy:            {{9, 5}, {10, 5}, {11, 11}, {12, 1}, {13, 1}},
	FeatureL4WFPProxy:         {{13, 2}},
	FeatureTierACL:            {{14, 0}},
	FeatureNetworkACL:         {{15, 0}},
	FeatureDisableHostPort:    {{15, 1}},
	FeatureModifyLoadBalancer: {{15, 4}},
}

// Supports reports whether this version has the feature.
func (v Version) Supports(f Feature) bool {
	since := introduced[f]
	return slices.ContainsFunc(since, func(first Version) bool {
		return v.Compare(first) >= 0 && (v.Major == first.Major || first == since[len(since)-1])
	})
}
