package excerpt

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hnskit/hnskit/internal/logscan"
)

func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// sifter passes on the lines of a shared log that bear on networking.
type sifter struct {
	keep func(line string)
	// logs knows the messages that rules read.
	logs *logscan.Scanner
	// open is a record whose value klog has put on lines of its own.
	open *openRecord
	// dropped is the latest record since the last one that was kept.
	dropped *record
	// loose are the latest lines without a header. They may prove to be a PowerShell error.
	loose []string
}

func newSifter(keep func(line string)) *sifter {
	return &sifter{keep: keep, logs: logscan.New("")}
}

func (s *sifter) add(line string) {
	if s.open != nil && s.open.take(line) {
		return
	}
	s.closeRecord()
	r, ok := readRecord(line)
	if !ok {
		s.addLoose(line)
		return
	}
	s.endLoose()
	if strings.HasSuffix(r.message, "=<") {
		s.open = &openRecord{record: r}
		return
	}
	s.judge(r)
}

func (s *sifter) finish() {
	s.closeRecord()
	s.endLoose()
	s.markGap()
}

func (s *sifter) closeRecord() {
	if s.open != nil {
		s.judge(s.open.joined())
		s.open = nil
	}
}

func (s *sifter) judge(r record) {
	if flag, ok := strings.CutPrefix(r.message, "FLAG: --"); ok {
		// No gap is marked among the flags: only an unbroken list tells whose they are.
		if name, _, _ := strings.Cut(flag, "="); isNetworkSetting(name) {
			s.pass(r.header + r.message)
		}
		return
	}
	if message, ok := s.sift(r); ok {
		s.pass(r.header + message)
		return
	}
	if s.dropped != nil && s.dropped.process() != r.process() {
		s.markGap()
	}
	s.dropped = &r
}

func (s *sifter) pass(line string) {
	s.markGap()
	s.keep(line)
}

// markGap stands in for the dropped records with the last one's header. That a
// program went on so long without failing again shows that a failure has ended.
func (s *sifter) markGap() {
	if s.dropped != nil {
		s.keep(s.dropped.standIn())
		s.dropped = nil
	}
}

// milestones tell one run from the next, and show that pods get their network again.
var milestones = []string{
	"Kubelet version", "Started kubelet", "starting containerd", "containerd successfully booted",
	"Starting rke2", "returns sandbox id",
}

var (
	networkTerm = lazy(`(?i)\b(?:cni|hns|hcn|network(?:plugin|ing)?|(?:pod|create|createpod|runpod)?sandbox|` +
		`flanneld?|kube-proxy|calico(?:-node)?|felix|confd|vxlan|(?:pod)?cidr|node ?ip|kubelet exited)\b`)
	// workloadTerm marks the errors that quote what a workload runs or prints, whatever else they mention.
	workloadTerm = lazy(`(?i)probe|\bexec(?:sync)?\b|\bhook|poststart|prestop|\bimage|pullimage|volume|` +
		`(?:start|create) ?container|start failed in pod`)
)

// sift returns what may be kept of a record's message.
func (s *sifter) sift(r record) (message string, ok bool) {
	isMilestone := slices.ContainsFunc(milestones, func(text string) bool { return strings.Contains(r.message, text) })
	isWanted := isMilestone || r.isFatal() || s.rank(r.message) > 0
	if !isWanted && !r.isFailure() {
		return "", false
	}
	fields := s.trim(splitFields(r.message))
	if !isWanted && !isAboutNetwork(fields) {
		return "", false
	}
	return joinFields(fields), true
}

func isAboutNetwork(fields []field) bool {
	found := false
	for _, f := range fields {
		if !f.isSentence() { // a pod may be called anything
			continue
		}
		if workloadTerm().MatchString(f.value) {
			return false
		}
		found = found || networkTerm().MatchString(f.value)
	}
	return found
}

// rank is above 0 for a message that rules read, and greater for one that tells them more.
func (s *sifter) rank(message string) int { return s.logs.Rank([]byte(message)) }

// maxErrorLines is more than a PowerShell error has, even when it is wrapped.
const maxErrorLines = 20

var (
	// errorPlace is the line that says where a statement failed, in any language.
	errorPlace = lazy(`(?:\.psm?1|^\S+ \S+): ?\d+ \S+: ?\d+\s*$`)
	// errorSource begins the message of a cmdlet's error.
	errorSource = lazy(`^\S+ : `)
	// conciseError is a line of PowerShell 7's form.
	conciseError = lazy(`^(?:\S+: .*\.psm?1:\d+\s*$|Line \|\s*$|\s+\d* \| )`)
)

func (s *sifter) addLoose(line string) {
	if len(s.loose) == maxErrorLines {
		s.judgeLoose(s.loose[0])
		s.loose = s.loose[1:]
	}
	s.loose = append(s.loose, line)
	if !strings.Contains(line, "+ FullyQualifiedErrorId") {
		return
	}
	first := errorStart(s.loose)
	errorLines := s.loose[first:]
	s.loose = s.loose[:first]
	s.endLoose()
	for _, line := range errorLines {
		s.pass(s.withoutDump(line))
	}
}

// errorStart returns where the PowerShell error begins that the lines end in.
func errorStart(lines []string) int {
	const messageLines = 4
	place := slices.IndexFunc(lines, func(line string) bool {
		return errorPlace().MatchString(line) || strings.Contains(line, "+ CategoryInfo")
	})
	if place < 0 {
		return len(lines) - 1
	}
	for i := place - 1; i >= max(place-messageLines, 0); i-- {
		if errorSource().MatchString(lines[i]) {
			return i
		}
	}
	return max(place-1, 0)
}

func (s *sifter) endLoose() {
	for _, line := range s.loose {
		s.judgeLoose(line)
	}
	s.loose = nil
}

// judgeLoose keeps a line without a header only if it is known: it may be part of any record.
func (s *sifter) judgeLoose(line string) {
	if s.rank(line) > 0 || strings.HasPrefix(line, "panic: ") || conciseError().MatchString(line) {
		s.pass(joinFields(s.trim(splitFields(line))))
	}
}

// openRecord gathers a record that klog spreads over lines, from `key=<` to ` >`.
type openRecord struct {
	record
	value []string
	size  int
}

// take adds a line, and reports whether it belongs to the record.
func (o *openRecord) take(line string) bool {
	if !strings.HasSuffix(o.message, "=<") {
		return false
	}
	if rest, ok := strings.CutPrefix(line, " >"); ok {
		o.record = o.joined()
		o.value = nil
		if len(o.message) < maxRecord {
			o.message += rest
		}
		return true
	}
	if !strings.HasPrefix(line, "\t") {
		return false
	}
	o.size += len(line)
	if o.size < maxRecord {
		o.value = append(o.value, strings.TrimSpace(line))
	}
	return true
}

// joined returns the record on one line.
func (o *openRecord) joined() record {
	r := o.record
	if start, ok := strings.CutSuffix(r.message, "=<"); ok {
		r.message = start + "=" + strconv.Quote(strings.Join(o.value, " "))
	}
	return r
}
