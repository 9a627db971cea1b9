package file

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// A mapping is the keys of one value, with what "<<" merges in.
type mapping struct {
	Value
	entries []Value
	index   map[string]int
	under   *mapping // supplies the keys that are left out; may be nil
}

// mapping reads v as keys and values, over those of its default.
func (v Value) mapping() *mapping {
	m := &mapping{Value: v}
	if v.Cancelled() {
		return m
	}
	if v.defaults != nil {
		m.under = v.defaults()
	}
	if v.Given() && v.is(yaml.MappingNode, "keys with values, as in `key: value`") {
		m.index = make(map[string]int, len(v.node.Content)/2)
		m.add(v.node)
	}
	return m
}

// add takes the entries of n that m lacks: first its own, then those that "<<" merges in.
func (m *mapping) add(n *yaml.Node) {
	var merge Value
	lines := make(map[string]int)
	for pair := range slices.Chunk(n.Content, 2) {
		key, v := m.at(pair[0]), m.at(pair[1])
		if key.node.Kind != yaml.ScalarNode {
			m.src.fault(key.line, "a list or a map stands where a key belongs; quote text that starts with { or [")
			continue
		}
		v.key, v.line = key.node.Value, key.line
		if first, twice := lines[v.key]; twice {
			m.src.fault(v.line, "the key %.40q is also on line %d; keep one of the two", v.key, first)
			continue
		}
		lines[v.key] = v.line
		if v.key == "<<" {
			merge = v
		} else if _, taken := m.index[v.key]; !taken {
			m.index[v.key] = len(m.entries)
			m.entries = append(m.entries, v)
		}
	}
	for v := range merge.OneOrMore() {
		if v.is(yaml.MappingNode, "the alias of a map, as in `<<: *name`") {
			m.add(v.node)
		}
	}
}

// lookup returns the value of a key, or else its default.
func (m *mapping) lookup(key string) Value {
	v := Value{src: m.src, key: key, line: m.line}
	if i, ok := m.index[key]; ok {
		v = m.entries[i]
	}
	if m.under == nil || v.Cancelled() {
		return v
	}
	switch fallback := m.under.lookup(key); {
	case fallback.node == nil:
	case v.Given():
		v.defaults = fallback.mapping
	default:
		v = fallback
		v.inherited = true
	}
	return v
}

// isMap is true too of a mapping that is left out, which reads as an empty one.
func (m *mapping) isMap() bool { return !m.Given() || m.node.Kind == yaml.MappingNode }

// Entries returns the values of a map whose keys are the user's own choice: first
// those that it has, then the defaults that it does not override.
func (v Value) Entries() []Value {
	m := v.mapping()
	if m.under == nil {
		return m.entries
	}
	for _, entry := range m.under.entries {
		if _, own := m.index[entry.key]; !own {
			entry.inherited = true
			m.entries = append(m.entries, entry)
		}
	}
	return m.entries
}
