package logscan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hnskit/hnskit/internal/block"
)

func lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// These are tried only on a line that holds a row's anchor.
var (
	// machineStart is how lines begin that a program wrote without a log header.
	machineStart = lazy(`^(?:[Ee]rror(?::| registering| fetching| adding| while| execution)|[Ff]ailed to |Unable to |unable to create|panic: |` +
		`(?:\S+\s+){0,6}(?:Warning|Normal)\s+[A-Z]\w+\s|Ready\s+False\s|[Mm]essage *: |[Nn]etworkPlugin |plugin type=|cni config load|` +
		`hcn[A-Z]|hnsCall|[\w.-]+ : |\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4} |\{"|(?:INFO|WARN|ERRO|FATA)\[|level=|"[A-Z][^"]*" \w+=)`)
	// machineMark is what nobody types by hand, wherever it stands.
	machineMark = lazy(`rpc error: code = |\w\.go:\d+\] |level=\w+ msg=|NetworkReady=false|sandbox "[0-9a-f]{64}`)
	// personal words are a person's; no message that the rows match has one around it.
	personal = lazy(`(?:^|\s)(?:I|[Ww]e|[Yy]ou|[Mm]y|[Oo]ur|me)(?:'(?:m|ve|d))?\s`)
	// errorPlace is where PowerShell says that a statement failed, in any language.
	errorPlace = lazy(`\.psm?1: ?\d+|:\d+ \S+: ?\d+$|null array|null-valued|^\d+ \| `)
)

var mask = lazy(`(?i)(?:\d|\bx+)\.x+\b|\bx+\.\d|\*\*\*|\d\.\*|\*\.\d|redacted|<(?:hidden|masked|removed|snip)`)

// IsMasked reports whether someone hid an address or a name in text before posting it.
func IsMasked(text string) bool { return mask().MatchString(text) }

// isStandIn reports whether a flag's value is a person's and not the one that the program had.
func isStandIn(value string) bool {
	return strings.HasPrefix(value, "<") || strings.HasSuffix(value, "...") || strings.HasSuffix(value, "…") || strings.ContainsAny(value, "xX*Rr") && IsMasked(value)
}

// bare takes off the Markdown and HTML around a line.
func bare(text string) string {
	text = strings.TrimSpace(text)
	for _, mark := range []string{"- ", "* ", "<pre>", "<code>"} {
		text = strings.TrimPrefix(text, mark)
	}
	for _, mark := range []string{"</pre>", "</code>"} {
		text = strings.TrimSuffix(text, mark)
	}
	return strings.Trim(text, "*`")
}

// Text reads a line that has no header, and reports whether it was a program's.
// A message that prose merely mentions is not.
func (s *Scanner) Text(number int, text string) bool {
	text = bare(text)
	if (strings.Contains(text, ".ps") || strings.Contains(text, "null") || strings.Contains(text, "har:") || strings.Contains(text, " |  ")) && errorPlace().MatchString(text) {
		s.errorLine = number
	}
	p := s.find([]byte(text))
	if p == nil || !s.isProgram(p, number) {
		return false
	}
	s.endFlags()
	s.apply(p, number, []byte(text), Header{})
	return true
}

// IsDated reports whether a line begins with a date, as the logs of many other programs do.
func IsDated(line []byte) bool {
	return len(line) > 19 && line[0] == '2' && line[4] == line[7] && (line[4] == '/' || line[4] == '-') && line[13] == ':'
}

// Dated reads such a line. It allocates nothing unless a row may match.
func (s *Scanner) Dated(number int, line []byte) {
	if s.find(line) != nil {
		s.Text(number, string(line))
	}
}

// IsMessage reports whether [Scanner.Text] would take a line as a program's own.
func (s *Scanner) IsMessage(text string) bool {
	p := s.find([]byte(bare(text)))
	return p != nil && !p.row.statement && s.isProgram(p, 0)
}

func (s *Scanner) isProgram(p *parsed, number int) bool {
	const errorHeight = 3
	if p.row.statement {
		return s.errorLine != 0 && number-s.errorLine <= errorHeight
	}
	if p.written == unjudged {
		before, after, _ := strings.Cut(p.text, p.groups[0])
		p.written = byPerson
		if p.row.unique || machineMark().MatchString(p.text) ||
			(before == "" || machineStart().MatchString(p.text)) && !personal().MatchString(before) && !personal().MatchString(after) {
			p.written = byProgram
		}
	}
	return p.written == byProgram
}

// writer is who wrote a line that has no header.
type writer int

const (
	unjudged writer = iota
	byPerson
	byProgram
)

// PowerShellError reads the lines of one error together, since its parts stand on different ones.
func (s *Scanner) PowerShellError(lines []block.Line) {
	var text, unbroken []byte
	for _, line := range lines {
		text = append(append(text, strings.TrimSpace(line.Text)...), '\n')
		unbroken = append(unbroken, line.Text...) // some consoles wrap inside words
	}
	if s.Rank(unbroken) > s.Rank(text) {
		text = unbroken
	}
	p := s.find(text)
	if p == nil || !p.row.unique && !p.row.statement {
		return
	}
	// The line to cite is the one that names the object, or else the statement that failed.
	cited := len(lines) - 1
	for _, mark := range []string{"+ ", "NodeIp", p.failure.Name} {
		if i := slices.IndexFunc(lines, func(l block.Line) bool { return strings.Contains(l.Text, mark) }); i >= 0 && mark != "" {
			cited = i
		}
	}
	s.endFlags()
	s.apply(p, lines[cited].Number, []byte(lines[cited].Text), Header{})
}
