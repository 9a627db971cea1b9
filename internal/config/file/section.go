package file

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
)

// A Key is all that is known of one key of a section that is read into a T.
type Key[T any] struct {
	Name     string
	Shape    *Shape   // nil leaves the key out of the schema
	About    string   // its description in the schema
	Synonyms []string // what other programs call it, in lower case; a file that uses one is told the right name

	// Required, if set, makes the key required, and says how to give it.
	Required string
	// Refused, if set, returns why the key does not apply here, or "" if it does. Where
	// it does not, a value in the section is a fault, and a default is passed over.
	Refused func(into T) string
	// Read is called whether or not the file has the key, so that it can fill in the default.
	Read func(into T, v Value)
}

// Misplaced returns keys that are not in the schema and are always refused, with why.
// It is for keys that belong in a similar section, where "unknown key" would mislead.
func Misplaced[T any](why string, keys ...Key[T]) []Key[T] {
	misplaced := make([]Key[T], len(keys))
	for i, key := range keys {
		misplaced[i] = Key[T]{Name: key.Name, Refused: func(T) string { return why }, Read: func(T, Value) {}}
	}
	return misplaced
}

// A Section is a map with a fixed set of keys.
type Section[T any] struct {
	// Keys are read in this order, so each may depend on those before it.
	Keys []Key[T]
	// Finish, if set, is called after the last key.
	Finish func(into T, f Fields)
}

// Read reads v. A section that is left out reads as an empty one.
func (s Section[T]) Read(into T, v Value) {
	m := v.mapping()
	var missing *[]missingKey
	if m.isMap() {
		missing = new([]missingKey)
	}
	refused := make([]string, 0, 16) // on the stack
	for _, key := range s.Keys {
		v := m.lookup(key.Name)
		why := key.whyRefused(into)
		if why != "" {
			if refused = append(refused, key.Name); !v.Blank() && !v.inherited {
				v.Fault("%s", why)
			}
			v = Value{src: m.src, key: key.Name, line: m.line}
		}
		v.shape, v.missing = key.Shape, missing
		if why == "" && key.Required != "" && v.Blank() && (!key.Shape.isPath || !v.isHome()) {
			v.Missing(key.Required)
		}
		key.Read(into, v)
	}
	if s.Finish != nil {
		s.Finish(into, Fields{m, missing})
	}
	if missing != nil {
		m.reportMissing(*missing, s.refuseUnknown(m, refused))
	}
}

func (k Key[T]) whyRefused(into T) string {
	if k.Refused == nil {
		return ""
	}
	return k.Refused(into)
}

// A missingKey is a key that was left out, and the fault that says so.
type missingKey struct {
	names []string // any one of these would do
	fault
}

// reportMissing leaves out the keys that are there but misspelt, since that is a single fault.
func (m *mapping) reportMissing(missing []missingKey, misspelt []string) {
	for _, key := range missing {
		if !slices.ContainsFunc(key.names, func(name string) bool { return slices.Contains(misspelt, name) }) {
			m.src.fault(key.line, "%s", key.text)
		}
	}
}

// refuseUnknown refuses the keys that s does not declare, and returns those that they seem to stand for.
func (s Section[T]) refuseUnknown(m *mapping, refused []string) (meant []string) {
	for _, v := range m.entries {
		if m.src.tooManyFaults() {
			break
		}
		if slices.ContainsFunc(s.Keys, func(key Key[T]) bool { return key.Name == v.key }) {
			continue
		}
		// What follows a colon or an equals sign was meant as the value, and may be a secret.
		if i := strings.IndexAny(v.key, ":="); i >= 0 {
			v.FaultOnLine(`write a colon and a space after the key %.40q`, v.key[:i])
			meant = append(meant, v.key[:i])
			continue
		}
		typed, known := s.candidates(v.key, refused)
		v.FaultOnLine("unknown key %.40q; %s", v.key, words.Hint(typed, known))
		if key, ok := words.Closest(typed, known); ok {
			meant = append(meant, key)
		}
	}
	return meant
}

// candidates returns the keys that apply, and an unknown key as it is, or as the key that it is a synonym of.
func (s Section[T]) candidates(unknown string, refused []string) (typed string, known []string) {
	typed = unknown
	for _, key := range s.Keys {
		if slices.Contains(refused, key.Name) {
			continue
		}
		if known = append(known, key.Name); slices.Contains(key.Synonyms, strings.ToLower(unknown)) {
			typed = key.Name
		}
	}
	return typed, known
}

// Fields is a section whose keys have been read.
type Fields struct {
	m       *mapping
	missing *[]missingKey // nil if the section is not a map
}

// Fault records a fault of the section as a whole.
func (f Fields) Fault(format string, args ...any) { f.m.FaultOnLine(format, args...) }

// Blame records each refusal in err on the line of the key that its field names,
// unless that key is missing or has a fault already.
func (f Fields) Blame(err error) {
	if f.missing == nil {
		return
	}
	for _, err := range refusal.Split(err) {
		key := refusal.FieldOf(err)
		missing := slices.ContainsFunc(*f.missing, func(k missingKey) bool { return slices.Equal(k.names, []string{key}) })
		switch v := f.m.lookup(key); {
		case missing, v.Given() && v.HasFault():
		case v.Given(): // not v.Fault, since a list may have several
			v.FaultOnLine("%s: %v", key, err)
		default:
			v.FaultOnLine("%v", err)
		}
	}
}
