package conformance

import (
	"math/rand/v2"
	"net/netip"
)

// generator makes the same inputs on every run.
type generator struct{ *rand.Rand }

func seeded(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 4096))} }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) between(low, high int) int { return low + g.IntN(high-low+1) }

// addrIn returns any address of p.
func (g generator) addrIn(p netip.Prefix) netip.Addr {
	octets := p.Addr().AsSlice()
	for bit := p.Bits(); bit < p.Addr().BitLen(); bit++ {
		octets[bit/8] = octets[bit/8]&^(0x80>>(bit%8)) | byte(g.IntN(2))<<(7-bit%8)
	}
	addr, _ := netip.AddrFromSlice(octets)
	return addr
}

// prefixIn returns a masked prefix of the given length inside p.
func (g generator) prefixIn(p netip.Prefix, bits int) netip.Prefix {
	return netip.PrefixFrom(g.addrIn(p), bits).Masked()
}

var (
	private4 = netip.MustParsePrefix("10.0.0.0/8")
	private6 = netip.MustParsePrefix("fd00::/8")
)
