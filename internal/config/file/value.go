package file

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// A Value is what the file gives for a key, if anything. A method that reads one
// records what is wrong and returns something harmless, so that reading goes on.
// Scalars are read from the text as typed, whatever type YAML would give them.
type Value struct {
	src  *source
	node *yaml.Node // nil if the key is left out; never an alias
	key  string
	line int

	shape   *Shape        // as its key declares it
	missing *[]missingKey // of the section that it is in; nil if that is not a map

	inherited bool            // it comes from the defaults
	defaults  func() *mapping // reads the default that it overrides; nil if there is none
}

// Key returns the name of the key that v belongs to.
func (v Value) Key() string { return v.key }

// Line returns the line of v, or of its section if it is left out.
func (v Value) Line() int { return v.line }

// Inherited reports whether v comes from the defaults.
func (v Value) Inherited() bool { return v.inherited }

// at returns the value of a node within v.
func (v Value) at(n *yaml.Node) Value {
	v.node, v.line, v.defaults = n, n.Line, nil
	if n.Kind == yaml.AliasNode {
		v.node = n.Alias
	}
	return v
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// IsPresent reports whether the file has the key at all, even as null.
func (v Value) IsPresent() bool { return v.node != nil }

// Given reports whether the file has the key, with a value other than null.
func (v Value) Given() bool { return v.node != nil && !isNull(v.node) }

// Cancelled reports a written null, which sets a default aside. A key with
// nothing after it does not: its lines may only be commented out.
func (v Value) Cancelled() bool { return v.node != nil && isNull(v.node) && v.node.Value != "" }

// Blank reports whether v is not given, or is only white space.
func (v Value) Blank() bool {
	return !v.Given() || v.node.Kind == yaml.ScalarNode && !v.tagged() && strings.TrimSpace(v.node.Value) == ""
}

// IsScalar reports whether v is a single value, not a list or a map.
func (v Value) IsScalar() bool { return v.node != nil && v.node.Kind == yaml.ScalarNode }

// IsMap reports whether v is keys with values.
func (v Value) IsMap() bool { return v.node != nil && v.node.Kind == yaml.MappingNode }

// tagged reports text such as !secret, which YAML takes for a type and drops.
func (v Value) tagged() bool { return v.node.Tag != "" && !strings.HasPrefix(v.node.Tag, "!!") }

// Fault records what is wrong with v, after its key, unless v has a fault already.
func (v Value) Fault(format string, args ...any) {
	if v.node != nil && v.src.blamed[v.node] {
		return
	}
	v.src.blamed[v.node] = true
	v.src.fault(v.line, "%s: %s", v.key, fmt.Sprintf(format, args...))
}

// FaultOnLine records a fault on the line of v, in exactly these words, whatever other faults v has.
func (v Value) FaultOnLine(format string, args ...any) { v.src.fault(v.line, format, args...) }

// HasFault reports whether [Value.Fault] was called for v.
func (v Value) HasFault() bool { return v.src.blamed[v.node] }

// TooManyFaults reports whether the file has so many faults that slow checks should be skipped.
func (v Value) TooManyFaults() bool { return v.src.tooManyFaults() }

// Missing reports that the key must be given, unless it turns out to be there but misspelt.
// fix says how to give it. Any others are keys that would do as well.
func (v Value) Missing(fix string, others ...Value) {
	if v.missing == nil {
		return
	}
	keys := []string{v.key}
	for _, other := range others {
		if keys = append(keys, other.key); !v.IsPresent() && other.IsPresent() {
			v.line = other.line
		}
	}
	*v.missing = append(*v.missing, missingKey{keys, fault{v.src.name, v.line, strings.Join(keys, " or ") + " is missing; " + fix}})
}

func (v Value) is(kind yaml.Kind, expected string) bool {
	if v.node.Kind != kind {
		v.Fault("expected %s", expected)
	}
	return v.node.Kind == kind
}

// Len returns how many items a list has, and zero for anything else.
func (v Value) Len() int {
	if v.node == nil || v.node.Kind != yaml.SequenceNode {
		return 0
	}
	return len(v.node.Content)
}

// List yields the items of a list.
func (v Value) List() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if !v.Given() || !v.is(yaml.SequenceNode, `a list; start each item with "- "`) {
			return
		}
		for _, n := range v.node.Content {
			if v.src.tooManyFaults() || !yield(v.at(n)) {
				return
			}
		}
	}
}

// ListOver is like List, but an item takes the keys that it leaves out from defaults.
func (v Value) ListOver(defaults Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		var weight int
		if defaults.Given() {
			weight, _ = v.src.weigh(defaults.node)
		}
		readOnce := sync.OnceValue(defaults.mapping)
		for item := range v.List() {
			if item.defaults = readOnce; !v.src.repeat(item.line, weight) || !yield(item) {
				return
			}
		}
	}
}

// OneOrMore is like List, but takes anything else as a list of one.
func (v Value) OneOrMore() iter.Seq[Value] {
	if v.Given() && v.node.Kind != yaml.SequenceNode {
		return slices.Values([]Value{v})
	}
	return v.List()
}
