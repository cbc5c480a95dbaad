package load

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// voice is who pasted a block. Prose is never evidence; it can only keep blocks apart.
type voice struct {
	author string
	// turn counts the newcomers in a thread that does not name its authors.
	turn int
}

// thread follows the structure of a pasted discussion.
type thread struct {
	current voice
	spoken  bool // the current voice has pasted something
	inFence bool
	fences  int
	changes int
}

func (t *thread) toggleFence() (opening bool) {
	t.inFence = !t.inFence
	t.fences++
	return t.inFence
}

func (t *thread) speak() voice {
	t.spoken = true
	return t.current
}

func (t *thread) read(prose string) {
	if author, ok := commentAuthor(prose); ok {
		t.inFence = false // its last comment may have left one open
		t.change(voice{author: author})
	} else if t.current.author == "" && t.spoken && isNewcomer(prose) {
		t.change(voice{turn: t.changes + 1})
	}
}

func (t *thread) change(to voice) {
	if to != t.current && t.spoken {
		t.changes++
	}
	t.current, t.spoken = to, t.spoken && to == t.current
}

var commentHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[^\w@]*(?:@?([\w\[\]-]+)\W{1,4}(?:commented|wrote|replied|opened this issue)\b.{0,60}` +
		`|(?:comment|reply|issue)(?: \d+)? (?:by|from) @?([\w\[\]-]+).{0,60}|author:\s+(\S+)|@([\w-]+)\W*(?:on |at |\d).{0,40})$`)
})

var headerHints = []string{"commented", "wrote", "replied", "opened", " by ", " from ", "author:", "@"}

// commentAuthor returns the author that a line such as "NAME commented on Mar 3" introduces.
func commentAuthor(line string) (string, bool) {
	if len(line) > 120 {
		return "", false
	}
	line = strings.ToLower(strings.TrimSpace(line))
	if !slices.ContainsFunc(headerHints, func(hint string) bool { return strings.Contains(line, hint) }) {
		return "", false
	}
	m := commentHeader().FindStringSubmatch(line)
	if m == nil || m[1] == "i" || m[1] == "we" || m[1] == "it" {
		return "", false
	}
	return strings.Join(m[1:], ""), true
}

// newcomerPhrases are how people bring in a cluster of their own.
var newcomerPhrases = []string{
	"same here", "same issue", "same problem", "same error", "same thing", "same for ", "same on ", "similar issue", "similar problem", "me too",
	"my own cluster", "our own cluster", "another cluster", "different cluster", "other cluster", "my cluster too", "on our cluster", "in our cluster",
	"also see", "also have", "also hav", "also hit", "also get", "also fac", "this too", "this as well",
	"works for me", "works fine for", "works here", "working cluster", "working node", "healthy node", "for comparison", "for reference", "mine is", "mine looks", "here is mine",
}

func isNewcomer(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	return strings.HasPrefix(line, "+1") || len(line) < 2000 && slices.ContainsFunc(newcomerPhrases, func(phrase string) bool { return strings.Contains(line, phrase) })
}

// isSentence reports whether a line is mostly plain words, and punctuated as people write.
func isSentence(line string) bool {
	if strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "\t") || strings.Contains(line, " : ") || strings.Contains(line, "   ") {
		return false
	}
	words, plain := strings.Fields(line), 0
	for _, word := range words {
		if !strings.ContainsFunc(strings.Trim(word, `.,:;!?()"'*`), func(c rune) bool { return !unicode.IsLetter(c) && c != '\'' && c != '-' }) {
			plain++
		}
	}
	return len(words) >= 4 && plain*3 >= len(words)*2 && (len(words) >= 10 || strings.ContainsAny(line[len(line)-1:], ".:?!)"))
}
