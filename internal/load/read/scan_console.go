package read

import (
	"strings"

	"github.com/hnskit/hnskit/internal/block"
	"github.com/hnskit/hnskit/internal/console"
)

// readPending reads the lines that were neither log records nor documents.
func (s *scanner) readPending() {
	pending := singleSpaced(s.pending)
	s.pending = s.pending[:0]
	errorStart := 0
	for i := 0; i < len(pending); {
		line := pending[i]
		taken, b := console.Read(console.Text{File: s.Name, Lines: pending[i:], Command: s.prompt.command})
		if taken > 0 {
			s.consoleBlock(b, pending[i:i+taken])
			i += taken
			errorStart = i
			continue
		}
		if taken = s.eventLog(pending[i:]); taken > 0 {
			i += taken
			continue
		}
		line.Text, taken = s.unbroken(pending[i:])
		i += taken
		switch text := strings.TrimSpace(line.Text); {
		case text == "":
			continue
		case console.IsElision(text):
			s.prompt.filtered = s.prompt.filtered || s.prompt.command != ""
		case text == "Events:": // one object's
			s.flushLogs()
		case strings.Contains(text, "FullyQualifiedErrorId"):
			s.logs.PowerShellError(pending[max(errorStart, i-12):i])
			errorStart = i
		case s.logs.Text(line.Number, text):
		default:
			if i >= 2 {
				line.Text = withAuthor(pending[i-2].Text, line.Text)
			}
			if s.isProse(line.Text) {
				s.prose(line)
				continue
			}
		}
		s.printed = true
	}
}

// singleSpaced removes the blank lines that some terminals and editors put after every line.
func singleSpaced(lines []block.Line) []block.Line {
	isBlank := func(line block.Line) bool { return strings.TrimSpace(line.Text) == "" }
	gap, last := len(lines), -1
	for i, line := range lines {
		if isBlank(line) {
			continue
		}
		if last >= 0 {
			gap = min(gap, i-last-1)
		}
		if last = i; gap == 0 {
			break
		}
	}
	if gap == 0 || gap == len(lines) {
		return lines
	}
	var kept []block.Line
	for i := 0; i < len(lines); i++ {
		if kept = append(kept, lines[i]); !isBlank(lines[i]) {
			i += gap
		}
	}
	return kept
}

func (s *scanner) consoleBlock(b *block.Block, taken []block.Line) {
	if b == nil {
		return
	}
	if b.Kind == block.Description {
		s.flushLogs()
		s.prompt.describe(b)
		for _, line := range taken { // a Node's conditions carry kubelet's message
			if strings.Contains(line.Text, "KubeletNotReady") {
				s.logs.Text(line.Number, line.Text)
			}
		}
	}
	if it := s.emit(b); s.prompt.command == "" {
		s.unproven = append(s.unproven, it)
		if s.cutAt == taken[len(taken)-1].Number {
			it.Incomplete()
		}
	}
}

// isProse tells a person's words from a caption or a program's chatter, across which a log goes on.
func (s *scanner) isProse(text string) bool {
	text = strings.TrimSpace(text)
	if _, ok := commentAuthor(text); ok {
		return true
	}
	return readCaption(text) != noCaption || isAfterthought(text) || !s.thread.inFence && (isSentence(text) || isNewcomer(text))
}

func (s *scanner) prose(line block.Line) {
	s.separators++
	s.HasProse = true
	s.flushLogs()
	s.prompt = prompt{}
	if len(s.Items) > 0 && s.Items[len(s.Items)-1].Passage == len(s.Passages) {
		s.Passages = append(s.Passages, line.Number)
	}
	s.thread.read(line.Text)
}
