package hnsmodel

import (
	"github.com/go-json-experiment/json/jsontext"
)

// class is a set of policies that the same fields of the model stand for.
type class uint16

const (
	natClass class = 1 << iota
	routeClass
	providerClass
	networkClass
	vsidClass
	balancerClass
)

// The classes that each kind of object has fields for.
const (
	endpointClasses = natClass | routeClass | providerClass
	networkClasses  = networkClass | providerClass
)

// pendingPolicies holds the text of an object's policies until its end. Only
// then is its kind known, and so which of them its fields cannot stand for.
type pendingPolicies struct {
	text     []byte
	policies []pendingPolicy
	shared   map[string]RawPolicy // many endpoints have the same policies
}

type pendingPolicy struct {
	start, end int   // in text
	class      class // zero for a type that the model has no fields for
}

// maxSharedPolicies bounds the table of repeated policies.
const maxSharedPolicies = 1 << 12

func (p *pendingPolicies) add(text []byte, c class) {
	start := len(p.text)
	p.text = append(p.text, text...)
	p.policies = append(p.policies, pendingPolicy{start: start, end: len(p.text), class: c})
}

// mark returns the place at which the next object's policies begin.
func (p *pendingPolicies) mark() int { return len(p.policies) }

// since returns the policies added after mark that are of none of the modelled classes.
func (p *pendingPolicies) since(mark int, modelled class) []RawPolicy {
	var raw []RawPolicy
	for _, policy := range p.policies[mark:] {
		if policy.class&modelled == 0 {
			raw = append(raw, p.compact(p.text[policy.start:policy.end]))
		}
	}
	return raw
}

// forget drops the policies added after mark.
func (p *pendingPolicies) forget(mark int) {
	if mark < len(p.policies) {
		p.text = p.text[:p.policies[mark].start]
		p.policies = p.policies[:mark]
	}
}

func (p *pendingPolicies) compact(text []byte) RawPolicy {
	if raw, ok := p.shared[string(text)]; ok {
		return raw
	}
	value := jsontext.Value(text).Clone()
	_ = value.Compact(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // it was read as valid
	raw := RawPolicy(value)
	if p.shared == nil {
		p.shared = map[string]RawPolicy{}
	}
	if len(p.shared) < maxSharedPolicies {
		p.shared[string(text)] = raw
	}
	return raw
}
