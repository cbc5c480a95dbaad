package rules

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// pattern selects rules, on all nodes or on some.
type pattern struct{ rule, node string }

func parsePatterns(texts []string, all []Rule) (patterns []pattern, err error) {
	for _, text := range texts {
		rule, node, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "@")
		p := pattern{rule: rule, node: node}
		if _, bad := path.Match(node, ""); bad != nil {
			err = errors.Join(err, fmt.Errorf("pattern %q: %w", text, bad))
		} else if !slices.ContainsFunc(all, func(r Rule) bool { return p.selects(r.ID) }) {
			err = errors.Join(err, unknownRule(rule, all))
		}
		patterns = append(patterns, p)
	}
	return patterns, err
}

func glob(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // a malformed pattern matches nothing, which parsePatterns reports
	return ok
}

func (p pattern) selects(id ID) bool { return glob(p.rule, string(id)) || glob(p.rule, id.Topic()) }

// selects reports whether any pattern takes the rule on some node. No patterns take all.
func selects(patterns []pattern, id ID) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p pattern) bool { return p.selects(id) })
}

func matches(patterns []pattern, id ID, node string) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool {
		return p.selects(id) && (p.node == "" || node != "" && glob(p.node, strings.ToLower(node)))
	})
}

// Lookup returns the built-in rule with that ID. The error for an unknown ID suggests the nearest.
func Lookup(id ID) (Rule, error) {
	all := Catalogue()
	if i := slices.IndexFunc(all, func(r Rule) bool { return strings.EqualFold(string(r.ID), string(id)) }); i >= 0 {
		return all[i], nil
	}
	return Rule{}, unknownRule(string(id), all)
}

func unknownRule(text string, all []Rule) error {
	text = text[:min(len(text), 80)]
	distance := func(r Rule) int {
		_, name, _ := strings.Cut(string(r.ID), "/")
		if strings.Contains(string(r.ID), text) {
			return 0
		}
		return min(levenshtein.ComputeDistance(text, string(r.ID)), levenshtein.ComputeDistance(text, name))
	}
	nearest := slices.MinFunc(all, func(a, b Rule) int { return distance(a) - distance(b) })
	return fmt.Errorf("no rule matches %q; did you mean %s?", text, nearest.ID)
}
