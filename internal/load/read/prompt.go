package read

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/load/walk"
	"github.com/hnskit/hnskit/source"
)

// prompt is what the latest prompt says about the output under it.
type prompt struct {
	// typed is the command as written, and command the same in lower case.
	typed, command string
	line           int
	os             source.OS
	// node is the machine that the output describes, if that is known.
	node string
	// session is the machine that a remote PowerShell prompt names, by any name or address.
	session string
	// bare commands have no prompt, and may be a request to run them.
	bare bool
	// filtered output proves no absence.
	filtered bool
}

var promptForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:\[([\w.-]+)\]: )?(PS(?: [^<>|]{1,200})?|[A-Za-z]:\\[^<>|]{0,200})> ?|\[?[\w.-]+@([\w.-]+)[: ][^$#]{0,200}[$#](?: |$)|\$ |[>#%❯] ?(kubectl |kubeadm init |sudo |cat /|Get-|hnsdiag ))(.*)$`)
})

// bareCommands are typed without a prompt often enough to be known as commands.
var bareCommands = []string{"kubectl get ", "kubectl describe ", "kubectl logs ", "kubectl -n ", "Get-Hns", "get-hns", "hnsdiag list", "Get-NetRoute", "Get-NetIPAddress"}

func readPrompt(line []byte) (prompt, bool) {
	isBare := func(start string) bool {
		return bytes.HasPrefix(line, []byte(start)) && !bytes.Contains(line, []byte(" : "))
	}
	if len(line) < 2 || len(line) > 1000 {
		return prompt{}, false
	}
	if slices.ContainsFunc(bareCommands, isBare) && !isSentence(string(line)) {
		c := newPrompt(string(line))
		c.bare = true
		return c, true
	}
	if !bytes.ContainsAny(line[:min(len(line), 250)], ">$#%❯") {
		return prompt{}, false
	}
	m := promptForm().FindSubmatch(line)
	if m == nil {
		return prompt{}, false
	}
	c := newPrompt(string(m[4]) + string(m[5]))
	c.session, c.bare = strings.ToLower(string(m[1])), len(m[4]) > 0 && line[0] == '>'
	switch remote := strings.Contains(c.command, "kubectl"); {
	case remote:
	case len(m[2]) > 0 && !bytes.Contains(m[2], []byte(" /")):
		c.os = source.Windows
	case len(m[3]) > 0:
		c.os, c.node = source.Linux, strings.ToLower(string(m[3]))
	case len(m[2]) == 0 && c.shows(" /run/flannel/subnet.env"):
		c.os = source.Linux
	}
	return c, true
}

func newPrompt(typed string) prompt {
	typed = strings.TrimSpace(typed)
	c := prompt{typed: typed, command: strings.ToLower(typed)}
	c.filtered = isFiltered(c.command)
	if strings.Contains(c.command, "kubectl") && strings.Contains(c.command, "logs") && strings.Contains(c.command, "windows") {
		c.os = source.Windows
	}
	return c
}

// showsAll lists what output can be piped to, or a listing be given, without losing objects.
var showsAll = []string{
	"convertto-json", "fl", "ft", "format-list", "format-table", "out-string", "out-host", "out-file", "more", "sort", "sort-object", "select", "select-object",
	"-includeallcompartments", "-includehidden", "-detailed", "-version", "1", "2", "list", "all", "networks", "endpoints", "loadbalancers", "namespaces",
	"-d", "-df", "-dl", "print", "-4", "/all", "/allcompartments", "-addressfamily", "ipv4",
}

var printsFile = []string{"cat", "type", "gc", "get-content"}

func isFiltered(command string) bool {
	stages := strings.Split(command, "|")
	for _, stage := range stages[1:] {
		words := strings.Fields(stage)
		picks := slices.ContainsFunc(words, func(w string) bool { return w == "-first" || w == "-last" || w == "-skip" || w == "-index" })
		if len(words) == 0 || picks || !slices.Contains(showsAll, words[0]) {
			return true
		}
	}
	words := strings.Fields(stages[0])
	switch {
	case len(words) == 0, slices.Contains(printsFile, words[0]):
		return false
	case strings.Contains(stages[0], "kubectl") || words[0] == "k" || words[0] == "oc":
		return isFilteredKubectl(words)
	}
	return strings.ContainsAny(words[0], "($[") || slices.ContainsFunc(words[1:], func(w string) bool { return !slices.Contains(showsAll, w) })
}

func isFilteredKubectl(words []string) bool {
	operands := 0
	for i := slices.Index(words, "get") + 1; i < len(words); i++ {
		switch w := words[i]; {
		case strings.HasPrefix(w, "-l"), strings.Contains(w, "selector"), strings.Contains(w, "/") && w[0] != '-':
			return true
		case w == "-o", w == "--output", w == "-n", w == "--namespace", w == "--prompt", w == "--kubeconfig":
			i++
		case w[0] != '-':
			operands++
		}
	}
	return operands > 1
}

// listsHNS returns the kind of HNS object that the command lists in full, or anything.
func (c prompt) listsHNS() walk.Role {
	name, _, _ := strings.Cut(c.command+" ", " ")
	if c.filtered || strings.ContainsAny(c.command, ">=") || strings.Contains(c.command, "out-file") {
		return walk.Anything
	}
	if slices.Contains(printsFile, name) {
		file := strings.ReplaceAll(strings.Trim(c.command[len(name):], ` "'`), `\`, "/")
		if r := walk.RoleOf(file); isHNS(r) {
			return r
		}
	}
	return map[string]walk.Role{
		"get-hnsnetwork": walk.Networks, "get-hnsendpoint": walk.Endpoints, "get-hnspolicylist": walk.LoadBalancers, "get-hnsloadbalancer": walk.LoadBalancers,
	}[name]
}

// shows reports whether the command prints a file with that name.
func (c prompt) shows(name string) bool {
	return strings.HasSuffix(strings.TrimRight(c.command, `"'`), name)
}

// describe takes the node from a description, for the events that follow it.
func (c *prompt) describe(b *block.Block) {
	if nodes := b.Cluster.Nodes.Items; len(nodes) > 0 {
		c.node, c.os = nodes[0].Name, nodes[0].OS
	} else if pods := b.Cluster.Pods.Items; len(pods) > 0 {
		c.node, c.os = pods[0].Node, ""
	}
}

func (c prompt) apply(b *block.Block) {
	if c.filtered {
		b.Incomplete()
	}
	n := b.Node
	if n == nil || n.OS != "" && c.os != "" && n.OS != c.os { // the output is of another machine than the prompt
		return
	}
	n.OS, n.Name = cmp.Or(n.OS, c.os), cmp.Or(n.Name, c.node)
	if n.SourceVIP.Content != nil {
		for _, family := range []installer.Family{installer.HostProcess, installer.SDN, installer.KubeCluster} {
			if c.shows(strings.ToLower(family.Layout().SourceVIP.String())) {
				n.Family = family
			}
		}
	}
}
