package webhook

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/words"
)

// A Filter says which events start a turn. The zero one lets all through.
type Filter struct {
	Events []string    // if there are any, the event's name must be one of them, or go on from one after a dot
	Match  []Condition // all must hold
	Ignore []Condition // none may hold
}

// A Condition holds if the field at a dotted path has one of some values. In a
// value, "*" stands for any text. A field that is missing has only the value "null".
type Condition struct {
	Path   string
	Values []string
}

// whyNot returns why an event starts no turn, or "" if it does.
func (f Filter) whyNot(e event) string {
	subject := "an event with no name"
	if e.name != "" {
		subject = fmt.Sprintf("the event %.80q", e.name)
	}
	isListed := func(pattern string) bool {
		return e.name != "" && (fits(pattern, e.name) || fits(pattern+".*", e.name)) || e.alias != "" && fits(pattern, e.alias)
	}
	if len(f.Events) > 0 && !slices.ContainsFunc(f.Events, isListed) {
		return subject + " is not among the hook's events"
	}
	for _, c := range f.Match {
		if seen, holds := c.test(e); !holds {
			return fmt.Sprintf("%s does not match: %s is %s, not %s", subject, c.Path, seen, words.Or(c.Values))
		}
	}
	for _, c := range f.Ignore {
		if seen, holds := c.test(e); holds {
			return fmt.Sprintf("%s is ignored: %s is %s", subject, c.Path, seen)
		}
	}
	return ""
}

// test reports whether the condition holds, and returns the value that decided it, for a message.
func (c Condition) test(e event) (seen string, holds bool) {
	values := valuesAt(e.payload, c.Path)
	if len(values) == 0 {
		return "missing", slices.ContainsFunc(c.Values, func(pattern string) bool { return foldCase(pattern) == "null" })
	}
	for _, value := range values {
		text := "{…}" // an object is only there or not
		switch value.(type) {
		case string, bool, json.Number:
			text = fmt.Sprint(value)
		}
		if holds = slices.ContainsFunc(c.Values, func(pattern string) bool { return fits(pattern, text) }); holds || seen == "" {
			seen = fmt.Sprintf("%.80q", text)
		}
		if holds {
			break
		}
	}
	return seen, holds
}

// fits reports whether text is pattern in any letter case, where "*" stands for any text.
// Unlike in [path.Match], no other sign is special: "*[bot]" and "refs/*" mean what they seem to.
func fits(pattern, text string) bool {
	parts := strings.Split(foldCase(pattern), "*")
	rest, ok := strings.CutPrefix(foldCase(text), parts[0])
	if len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

var conditionsShape = file.MapOf(file.Either(file.OneOrMore(file.Text()), file.MapOf(file.Anything())))

// readEvents reads a list of names. No name has a comma, so one that does is taken for a list too.
func readEvents(v file.Value) (names []string) {
	for _, word := range v.Words() {
		for name := range strings.SplitSeq(word, ",") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, name)
			}
		}
	}
	if v.Given() && names == nil {
		v.Fault("name at least one event, or leave the key out to take them all")
	}
	return names
}

// readConditions reads match or ignore. A map within it is read as if its keys went on from the path.
func readConditions(v file.Value, prefix string) (conditions []Condition) {
	for _, entry := range v.Entries() {
		c := Condition{Path: prefix + strings.TrimSpace(entry.Key())}
		switch {
		case slices.Contains(strings.Split(c.Path, "."), "") || strings.ContainsAny(c.Path, "[]*$=:"):
			entry.Fault("write a field as names with dots between them, then a colon and a space, as in `pull_request.base.ref: main`; " +
				"a list in the payload needs no brackets")
		case entry.IsMap():
			conditions = append(conditions, readConditions(entry, c.Path+".")...)
		case entry.Cancelled():
			c.Values = []string{"null"}
		default:
			for item := range entry.OneOrMore() {
				if item.Cancelled() {
					c.Values = append(c.Values, "null")
				} else {
					c.Values = append(c.Values, strings.TrimSpace(item.Text()))
				}
			}
			if c.Values == nil {
				entry.Fault(`give a value or a list of them; "*" is any value, and null a field that is missing`)
			}
		}
		if c.Values != nil {
			conditions = append(conditions, c)
		}
	}
	return conditions
}
