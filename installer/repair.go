package installer

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"unicode"

	"github.com/hnskit/hnskit/internal/cmdline"
)

// Shell says where a command runs.
type Shell string

// The shells, by their prompts.
const (
	PowerShell Shell = "PS>" // on the Windows node, as an administrator
	AnyShell   Shell = "$"   // wherever kubectl works, or on the Linux node that the step names
)

// Step is one step of a repair. Values in its command are quoted.
type Step struct {
	Text    string
	Command string // may be empty
	Shell   Shell
}

// Do returns a step without a command.
func Do(format string, args ...any) Step { return Step{Text: fmt.Sprintf(format, args...)} }

// PowerShell returns the step with a command for the node. Each %s in format
// takes one of the values, quoted.
func (s Step) PowerShell(format string, values ...string) Step {
	return s.with(PowerShell, cmdline.PowerShell, format, values)
}

// Run returns the step with a command for any shell. Each %s in format takes
// one of the values, quoted.
func (s Step) Run(format string, values ...string) Step {
	return s.with(AnyShell, cmdline.Arg, format, values)
}

func (s Step) with(shell Shell, quote func(string) string, format string, values []string) Step {
	quoted := make([]any, len(values))
	for i, v := range values {
		quoted[i] = quote(strings.Map(printable, v))
	}
	s.Shell, s.Command = shell, fmt.Sprintf(format, quoted...)
	return s
}

// printable replaces what would act on a terminal, or hide part of a command.
func printable(c rune) rune {
	if !unicode.IsGraphic(c) {
		return '?'
	}
	return c
}

// String returns the text, and on a second line the prompt and the command.
func (s Step) String() string {
	text := strings.ReplaceAll(s.Text, "\n", " ")
	if s.Command == "" {
		return text
	}
	return text + "\n" + string(s.Shell) + " " + s.Command
}

// MarshalText implements [encoding.TextMarshaler] with the form of [Step.String].
func (s Step) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Step) UnmarshalText(data []byte) error {
	text, rest, _ := strings.Cut(string(data), "\n")
	shell, command, _ := strings.Cut(rest, " ")
	*s = Step{Text: text, Shell: Shell(shell), Command: command}
	return nil
}

func restartPod(program, selector, node string) Step {
	step := Do("Restart %s by deleting its pod on this node.", program)
	if node == "" {
		return step
	}
	return step.Run("kubectl delete pod -A -l %s --field-selector %s", selector, "spec.nodeName="+node)
}

// RestartFlanneld returns the step that restarts flanneld on the named node.
func (l Layout) RestartFlanneld(node string) Step {
	switch l.Family {
	case HostProcess, Wins:
		return restartPod("flanneld", "app=flannel", node)
	case RKE2:
		return Do("Restart RKE2, which runs flanneld and kube-proxy.").PowerShell("Restart-Service rke2")
	case KubeCluster:
		return Do("Restart flanneld.").PowerShell("Restart-Service FlannelD -Force")
	case SDN:
		return Do(`Restart flanneld: stop its process or service, and run C:\k\start.ps1 again.`)
	}
	return Do("Restart flanneld on this node.")
}

// RestartProxy returns the step that restarts kube-proxy, which then makes all load balancers anew.
func (l Layout) RestartProxy(node string) Step {
	switch l.Family {
	case HostProcess, Wins:
		return restartPod("kube-proxy", "k8s-app=kube-proxy-windows", node)
	case RKE2:
		return l.RestartFlanneld(node)
	case KubeCluster:
		return Do("Restart kube-proxy.").PowerShell("Restart-Service KubeProxy")
	case SDN:
		return Do(`Restart kube-proxy: stop its process or service, and run C:\k\start.ps1 again.`)
	}
	return Do("Restart kube-proxy on this node.")
}

// EditNetConf returns the step that makes a lasting change to net-conf.json.
func (l Layout) EditNetConf(change string) Step {
	switch l.Family {
	case HostProcess, Wins:
		return Do("In net-conf.json of the ConfigMap kube-flannel-cfg, which is copied to %v at each start: %s.", l.NetConf, change)
	case RKE2:
		return Do("RKE2 rewrites %v at each start, so make this change in the servers' configuration: %s.", l.NetConf, change)
	default:
		return Do("In %v: %s.", l.NetConf, change)
	}
}

// EditCNI returns the step that makes a lasting change to the CNI file.
func (l Layout) EditCNI(change string) Step {
	switch l.Family {
	case HostProcess, Wins:
		return Do("In %v, and in the Windows flannel DaemonSet or its ConfigMap, which rewrite it at each start: %s.", l.CNIFile, change)
	case RKE2:
		return Do("RKE2 rewrites %v at each start, so restart it, and correct its configuration or upgrade it if the fault returns. The file needs this change: %s.", l.CNIFile, change)
	case SDN, KubeCluster:
		return Do("In %v, and in the start script's parameters, which rewrite it: %s.", l.CNIFile, change)
	}
	return Do("In the CNI file: %s.", change)
}

// ReplaceSourceVIP returns the steps after which the launcher reserves a new
// source VIP. network is the HNS network; old may be zero if it is unknown.
// Only the launcher's own reservation is deleted, never a pod's.
func (l Layout) ReplaceSourceVIP(node, network string, old netip.Addr) []Step {
	if l.Family == Wins {
		return []Step{
			Do("Reserve an address with host-local, and set it as sourceVip in run-script.ps1 of the ConfigMap kube-proxy-windows; or move to the HostProcess DaemonSets."),
			l.RestartProxy(node),
		}
	}
	which := "the old source VIP's reservation"
	if old.IsValid() {
		which += " (" + old.String() + ")"
	}
	release := Do("Release %s. Deleting only the saved file makes host-local refuse a new address.", which).
		PowerShell(`Get-ChildItem %s -File -Recurse | Where-Object { (Get-Content $_.FullName -TotalCount 1) -in 'dummy', 'kube-proxy' } | Remove-Item`, Stores.String())
	if l.Family == RKE2 {
		return []Step{
			Do("Stop RKE2; killing only kube-proxy would reuse the old address.").PowerShell("Stop-Service rke2"),
			release,
			Do("Start RKE2, which reserves a new address in %s.", cmp.Or(network, l.OverlayName)).PowerShell("Start-Service rke2"),
		}
	}
	forget := Do(`Delete sourceVip.json and sourceVipRequest.json, if there are any (in C:\sourcevip or C:\k).`)
	if l.SourceVIP != "" {
		forget = Do("Delete the saved source VIP.").
			PowerShell("Remove-Item -ErrorAction SilentlyContinue -LiteralPath %s, %s", l.SourceVIP.String(), l.Request().String())
	}
	switch l.Family {
	case KubeCluster:
		return []Step{forget, release, Do("Reset the node and join it again with KubeCluster.ps1: the address is fixed in kube-proxy's service arguments.")}
	case SDN:
		return []Step{forget, release, l.RestartProxy(node), Do("If kube-proxy is a service, put the new address in its --source-vip.")}
	default:
		return []Step{forget, release, l.RestartProxy(node)}
	}
}
