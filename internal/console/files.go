package console

import (
	"regexp"
	"strings"
	"sync"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/source"
	"github.com/hnskit/hnskit/state"
)

// These readers take the files that are not JSON or YAML, where they stand among other text.

func isFlannelSetting(line string) bool {
	key, _, ok := strings.Cut(line, "=")
	return ok && strings.HasPrefix(strings.ToUpper(key), "FLANNEL_")
}

func readSubnetEnv(t Text) (int, *block.Block) {
	var lines []string
	for i := 0; isFlannelSetting(t.at(i)); i = t.skipBlank(i + 1) {
		for len(lines) <= i {
			lines = append(lines, t.at(len(lines)))
		}
	}
	end := len(lines)
	if end == 0 {
		return 0, nil
	}
	origin := source.FromLine(t.Lines[0].Number)
	if end == 1 { // inline code loses its line breaks
		lines = strings.Split(strings.ReplaceAll(lines[0], " FLANNEL_", "\nFLANNEL_"), "\n")
		origin = source.OnLine(t.Lines[0].Number)
	}
	for i, line := range lines {
		if IsStandIn(line) {
			lines[i] = "" // a key that a paste lacks is unknown
		}
	}
	env, _ := flannelcfg.ParseSubnetEnv(t.File, []byte(strings.Join(lines, "\n")), origin) // Validate repeats its problems
	if len(env.Networks) == 0 && !env.Subnet.IsValid() {
		return end, nil // other variables, or a template
	}
	b := t.block(block.SubnetEnv)
	b.OnNode().SubnetEnv = state.File[flannelcfg.SubnetEnv]{Content: env, Pasted: true}
	return end, b
}

var (
	// tomlStart is a table's header or a setting.
	tomlStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\[[\w."'\[\] -]+\]\s*(?:#.*)?$|[\w."'-]+ += )`)
	})
	linuxRuntime = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\brunc\b|["']/(?:run|var/lib)/containerd`)
	})
)

// tomlEnd returns the line after the TOML that t begins with.
func (t Text) tomlEnd() (end int) {
	for i := 0; i < len(t.Lines); i = t.skipBlank(i + 1) {
		line := t.at(i)
		isListItem := strings.ContainsAny(line[:1], `"']`)
		switch {
		case isListItem || tomlStart().MatchString(line):
			end = i + 1
		case line[0] != '#' && !IsElision(line):
			return end
		}
	}
	return end
}

func readContainerd(t Text) (int, *block.Block) {
	first := t.at(0)
	if first[0] != '[' && !strings.Contains(first, " = ") || !tomlStart().MatchString(first) {
		return 0, nil
	}
	end := t.tomlEnd()
	var text []byte
	for i := range end {
		if line := t.at(i); !IsElision(line) && !IsStandIn(line) {
			text = append(text, line...)
		}
		text = append(text, '\n')
	}
	if !cniconf.IsRuntimeConfig(text) {
		return end, nil // another program's
	}
	config, err := cniconf.ParseRuntimeConfig(t.File, text, source.FromLine(t.Lines[0].Number))
	if err != nil {
		return end, nil // what someone copied by hand need not be valid
	}
	b := t.block(block.Containerd)
	b.OnNode().Containerd = config
	if linuxRuntime().Match(text) && !strings.Contains(string(text), "runhcs") {
		b.Node.OS = source.Linux
	}
	return end, b
}
