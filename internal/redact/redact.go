// Package redact removes secrets from text that is printed or collected.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

const (
	secretWords = `passw|passphrase|token|secret|credential|psk|api[-_]?key|access[-_]?key|account[-_]?key|private[-_]?key|certificate-key|key-data`
	secretName  = `(?:` + secretWords + `)[\w.-]*`
	// A secret follows its name and a sign, or a flag and a space.
	assigned = `(?:` + secretName + `\\?["']?\s*[=:]\s*|(?:^|[\s\["'])--?[\w.-]*` + secretName + `\\?["']?[ ,]+)`
)

// pattern hides all of a match but its first and second groups. It is tried
// only on lines that hold one of its hints, in lower case.
type pattern struct {
	hints []string
	re    func() *regexp.Regexp
}

func hide(expression string, hints ...string) pattern {
	return pattern{hints: hints, re: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })}
}

var secretHints = []string{"passw", "passphrase", "token", "secret", "credential", "psk", "key"}

var patterns = []pattern{
	hide(`(-----BEGIN [A-Z ]*PRIVATE KEY-----).+?(-----END [A-Z ]*PRIVATE KEY-----|$)`, "private key"),
	hide(`(?i)(\b(?:bearer|basic) +)[\w.~+/=-]{8,}`, "bearer", "basic"),
	// Quotes stay, so that a JSON file is still valid.
	hide(`(?i)(`+assigned+`\\")(?:[^\\]|\\[^"])+(\\"|$)`, secretHints...),
	hide(`(?i)(`+assigned+`")(?:[^"\\]|\\.)+("|$)`, secretHints...),
	hide(`(?i)(`+assigned+`')[^']+('|$)`, secretHints...),
	hide(`(?i)(`+secretName+`\s*[=:]\s*|(?:^|[\s\["'])--?[\w.-]*`+secretName+` +)[^\s"'\\{\[-](?:[^\s"\\]|\\[^\s"])*`, secretHints...),
	hide(`(://[^/\s:@]+:)[^\s/]+(@)`, "@"),
	hide(`()(?:K10[0-9a-f]{64}::\S+|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`, "k10", "eyj"),
	hide(`()\b[a-z0-9]{6}\.[a-z0-9]{16}\b`, "kubeadm", "join", "bootstrap"),
}

// Line returns one line of text without passwords, tokens and keys.
func Line(line string) string {
	// flanneld prints its flags without quotes, so the password may hold spaces or be empty.
	const flanneld, next = "etcdPassword:", " version:"
	if before, rest, ok := strings.Cut(line, flanneld); ok {
		end := strings.LastIndex(rest, next)
		switch {
		case end < 0:
			return Line(before) + flanneld + Mark
		case end == 0:
			return Line(before) + flanneld + Line(rest)
		}
		return Line(before) + flanneld + Mark + Line(rest[end:])
	}
	lower := strings.ToLower(line)
	for _, p := range patterns {
		if slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			line = p.re().ReplaceAllString(line, "${1}"+Mark+"${2}")
		}
	}
	return line
}

// Shorten cuts the middle out of text that is longer than limit bytes; a log
// line names its program first and its reason last.
func Shorten(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit/2] + " … " + text[len(text)-limit/2:]
	}
	return strings.ToValidUTF8(text, "?")
}

// Text is [Line] for several lines, and also hides a private key that spans them.
func Text(text string) string {
	var clean strings.Builder
	inKey := false
	for line := range strings.Lines(text) {
		body := strings.TrimRight(line, "\r\n")
		if inKey = inKey && keyLine().MatchString(body); inKey {
			clean.WriteString(Mark)
		} else {
			clean.WriteString(Line(body))
			inKey = strings.Contains(body, "-----BEGIN ") && strings.HasSuffix(body, "PRIVATE KEY-----")
		}
		clean.WriteString(line[len(body):])
	}
	return clean.String()
}

var keyLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\s)[A-Za-z0-9+/=]+$`) })
