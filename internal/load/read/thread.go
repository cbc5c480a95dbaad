package read

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

// thread follows the structure of a pasted discussion.
type thread struct {
	Setting
	current Voice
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

func (t *thread) speak() Voice {
	t.spoken = true
	return t.current
}

func (t *thread) read(prose string) {
	caption := readCaption(strings.TrimSpace(prose))
	if t.OnLinux = caption == linuxCaption; caption == otherCaption {
		t.Aside++
	}
	if author, ok := commentAuthor(prose); ok {
		t.inFence = false // its last comment may have left one open
		t.Posted = postedOn(prose)
		t.change(Voice{Author: author})
	} else if t.current.Author == "" && t.spoken && isNewcomer(prose) {
		t.change(Voice{Turn: t.changes + 1})
	} else if t.current.Author != "" && mentions(prose, otherClusterPhrases) {
		t.change(Voice{Author: t.current.Author, Turn: t.changes + 1})
	}
}

func (t *thread) change(to Voice) {
	if to != t.current && t.spoken {
		t.changes++
	}
	t.current, t.spoken = to, t.spoken && to == t.current
}

var commentHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[^\w@]*(?:@?([\w\[\]-]+)\W{1,4}(?:commented|wrote|replied|opened this issue)\b.{0,60}` +
		`|([\w\[\]-]+)\W*(?:·|\||—| - | on | ?\()\W*(?:(?:comment|description|review(?: thread)?|reply)\W+)?(?:on )?` + postDate + `[^a-z]*(?:t[\d:]+z|utc)?\W*` +
		`|turn \d+ by ([\w\[\]-]+).{0,20}|on .{5,50} ([\w.-]+) \S*@\S* wrote:` +
		`|(?:comment|reply|issue)(?: \d+)? (?:by|from) @?([\w\[\]-]+).{0,60}|author:\s+(\S+)|@([\w-]+)\W*(?:on |at |\d).{0,40})$`)
})

var headerHints = []string{"commented", "wrote", "replied", "opened", " by ", " from ", "author:", "@", " 20", "(20"}

// postDate is a comment's date, in lower case.
const postDate = `(?:20\d\d-\d\d-\d\d|[a-z]{3} \d\d?, 20\d\d)`

var datePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(postDate) })

func postedOn(header string) time.Time {
	date := datePattern().FindString(strings.ToLower(header))
	posted, err := time.Parse(time.DateOnly, date)
	if err != nil {
		posted, _ = time.Parse("Jan 2, 2006", date) // zero if there is none
	}
	return posted
}

// withAuthor makes one header of the two lines, "NAME" and "on Mar 3, 2026", that a copied web page has.
func withAuthor(before, line string) string {
	before = strings.TrimSpace(before)
	when, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(line), "opened "), "on ")
	if !ok || before == "" || strings.Contains(before, " ") || postedOn(when).IsZero() {
		return line
	}
	return before + " commented on " + when
}

// notAuthors stand where a name would, in lines that are no comment's header.
var notAuthors = []string{"i", "we", "it", "edit", "edited", "update", "updated", "created", "closed", "fixed", "tested", "log", "logs", "date", "built", "released"}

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
	if m == nil {
		return "", false
	}
	author := strings.Join(m[1:], "")
	return author, !slices.Contains(notAuthors, author) && strings.ContainsFunc(author, unicode.IsLetter)
}

// caption is a short line that says which machine the next block is from.
type caption int

const (
	noCaption caption = iota
	windowsCaption
	linuxCaption
	otherCaption
)

var captionWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b((?:other|another|second|2nd|third|working|healthy|good) (?:windows )?(?:node|worker|machine|host|server))\b` +
		`|\b(windows)\b|\b(?:on|from) (?:the |my |our |a )?(master|linux|control[ -]plane|ubuntu)\b|^\W*(master|linux)\b`)
})

func readCaption(line string) (found caption) {
	if len(line) > 100 || !strings.HasSuffix(strings.TrimRight(line, "*"), ":") && !strings.HasPrefix(line, "##") || !strings.Contains(line, " ") || strings.Contains(line, "  ") {
		return noCaption
	}
	for _, m := range captionWords().FindAllStringSubmatch(strings.ToLower(line), -1) {
		switch {
		case m[1] != "":
			return otherCaption
		case m[2] != "":
			found = windowsCaption
		case found == noCaption:
			found = linuxCaption
		}
	}
	return found
}

// newcomerPhrases are how people bring in a cluster of their own.
var newcomerPhrases = []string{
	"same here", "same issue", "same problem", "same error", "same thing", "same for ", "same on ", "similar issue", "similar problem", "me too",
	"my own cluster", "our own cluster", "my cluster too", "on our cluster", "in our cluster",
	"also see", "also have this", "also have the same", "also having", "also hit", "also getting", "also get this", "also fac", "this too", "this as well",
	"works for me", "works fine for", "works here", "working node", "healthy node", "for comparison", "mine is", "mine looks", "here is mine",
}

// otherClusterPhrases do so even in the middle of one person's comment.
var otherClusterPhrases = []string{"other cluster", "different cluster", "working cluster", "second cluster", "fresh cluster"}

func mentions(line string, phrases []string) bool {
	line = strings.ToLower(line[:min(len(line), 2000)])
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(line, phrase) })
}

func isNewcomer(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "+1") || mentions(line, newcomerPhrases) || mentions(line, otherClusterPhrases)
}

// isAfterthought knows a later addition to a comment.
func isAfterthought(line string) bool {
	word, _, ok := strings.Cut(strings.TrimLeft(line[:min(len(line), 12)], "*"), ":")
	return ok && (strings.EqualFold(word, "edit") || strings.EqualFold(word, "update"))
}

// isSentence reports whether a line is mostly plain words, and punctuated as people write.
func isSentence(line string) bool {
	if line = strings.Trim(line, " "); strings.HasPrefix(line, "\t") || strings.Contains(line, " : ") || strings.Contains(line, "   ") {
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
