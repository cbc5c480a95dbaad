package cidr

import (
	"fmt"
	"math/bits"
	"net/netip"

	"go4.org/netipx"
)

// Suggest returns a valid IPv4 plan with room for the given number of nodes,
// whose pod and service ranges are private and avoid the given networks. It
// prefers the customary 10.244.0.0/16 and 10.96.0.0/12, and returns smaller
// ranges only where larger ones do not fit. The error wraps [ErrExhausted].
func Suggest(nodes int, avoid ...netip.Prefix) (Plan, error) {
	plan := Plan{Nodes: nodes, NodeNetworks: Ranges(avoid...)}
	var free netipx.IPSetBuilder
	for _, private := range unrouted[:3] {
		free.AddPrefix(private)
	}
	for _, p := range avoid {
		free.RemovePrefix(p.Masked())
	}
	if _, err := free.IPSet(); err != nil {
		return Plan{}, fmt.Errorf("networks to avoid: %w", err)
	}
	needed := 24 - bits.Len(uint(max(nodes, 1)-1))
	pods, ok := take(&free, netip.MustParsePrefix("10.244.0.0/16"), min(needed, 16), needed)
	if !ok {
		return Plan{}, fmt.Errorf("no free private range has room for %d nodes: %w", nodes, ErrExhausted)
	}
	services, ok := take(&free, netip.MustParsePrefix("10.96.0.0/12"), 16, 24)
	if !ok {
		return Plan{}, fmt.Errorf("no private range is left for services: %w", ErrExhausted)
	}
	plan.Pods, plan.Services = Ranges(pods), Ranges(services)
	return plan, nil
}

// take removes the customary prefix from free if it is there and wide enough,
// and else the widest one that fits between two lengths.
func take(free *netipx.IPSetBuilder, customary netip.Prefix, widest, narrowest int) (netip.Prefix, bool) {
	set, _ := free.IPSet() // Suggest has already seen any error
	found, ok := customary, customary.Bits() <= widest && set.ContainsPrefix(customary)
	for length := max(widest, 0); !ok && length <= narrowest; length++ {
		found, _, ok = set.RemoveFreePrefix(uint8(length)) //nolint:gosec // between 0 and 24
	}
	if ok {
		free.RemovePrefix(found)
	}
	return found, ok
}
