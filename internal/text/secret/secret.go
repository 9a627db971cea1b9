// Package secret holds text that must not be shown.
package secret

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Redacted is what stands in a secret's place.
const Redacted = "[redacted]"

// StartCut marks where the start of a text was cut off before it could be scrubbed.
// The cut may have split a secret, so [Scrub] also redacts the tail of one right after the mark.
const StartCut = "[…] "

const (
	minPiece = 6  // a shorter start or end of a secret tells little, and is often an ordinary word
	minLine  = 16 // likewise for one line of a secret that has several
)

// Text is a secret. It prints, logs and marshals as [Redacted], also as a field
// of another value. The zero value is empty.
type Text struct {
	value *string // a pointer, so that printing an unexported field shows an address
	set   *Set    // set instead of value, by [Set.Text]
}

// New returns value as a secret.
func New(value string) Text { return Text{value: &value} }

// Reveal returns the secret itself.
func (t Text) Reveal() string {
	if t.value == nil {
		return ""
	}
	return *t.value
}

// RevealAll returns the values of some variables.
func RevealAll(variables map[string]Text) map[string]string {
	plain := make(map[string]string, len(variables))
	for name, value := range variables {
		plain[name] = value.Reveal()
	}
	return plain
}

// Format implements [fmt.Formatter].
func (Text) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Redacted) }

// MarshalText implements [encoding.TextMarshaler].
func (Text) MarshalText() ([]byte, error) { return []byte(Redacted), nil }

// Scrub returns text with each of the secrets redacted, also where it is escaped in a JSON string or cut at a [StartCut].
func Scrub(text string, secrets ...Text) string {
	text = scrubWhole(text, secrets)
	if !strings.Contains(text, StartCut) {
		return text
	}
	var forms []string
	for s := range each(secrets) {
		forms = append(forms, s.formsIn(text)...)
	}
	parts := strings.Split(text, StartCut)
	for i, part := range parts[1:] {
		if n := longestTail(part, forms); n > 0 {
			parts[i+1] = Redacted + part[n:]
		}
	}
	return strings.Join(parts, StartCut)
}

// longestTail returns the length of the longest prefix of text that is a suffix of one of forms, or zero if that is under minPiece.
func longestTail(text string, forms []string) (length int) {
	if len(text) < minPiece {
		return 0
	}
	for _, end := range forms {
		for i := strings.Index(end, text[:minPiece]); i >= 0; i = strings.Index(end, text[:minPiece]) {
			if strings.HasPrefix(text, end[i:]) {
				length = max(length, len(end)-i)
			}
			end = end[i+1:]
		}
	}
	return length
}

func scrubWhole(text string, secrets []Text) string {
	if text == "" || len(secrets) == 0 {
		return text
	}
	// Longest first and in one pass, or a secret that begins another would leave the other's end showing.
	longestFirst := func(a, b Text) int { return len(b.Reveal()) - len(a.Reveal()) }
	var pairs []string
	for _, s := range slices.SortedFunc(each(secrets), longestFirst) {
		for _, form := range s.formsIn(text) {
			if form != "" && strings.Contains(text, form) {
				pairs = append(pairs, form, Redacted)
			}
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// ScrubExcerpt is [Scrub] for a text that was shortened, or quotes a shortened one, before it could be
// scrubbed. It also redacts the start of a secret that ends with the text, at a quote or at an ellipsis,
// and each long line of a secret that has several.
func ScrubExcerpt(text string, secrets ...Text) string {
	text = scrubWhole(Scrub(text, secrets...), longLines(secrets))
	for end := len(text); end >= minPiece; end-- {
		if rest := text[end:]; rest != "" && rest[0] != '"' && !strings.HasPrefix(rest, "…") {
			continue
		}
		if start := Begins(text[:end], secrets...); end-start >= minPiece {
			text, end = text[:start]+Redacted+text[end:], start+1
		}
	}
	return text
}

func longLines(secrets []Text) (lines []Text) {
	for s := range each(secrets) {
		for line := range strings.Lines(s.Reveal()) {
			if line = strings.TrimSpace(line); len(line) >= minLine && line != s.Reveal() {
				lines = append(lines, New(line))
			}
		}
	}
	return lines
}

// Begins returns the index at which an unfinished secret may begin: that of the longest suffix of
// text that is a prefix of a secret, in any form that [Scrub] knows. With none it returns len(text).
func Begins(text string, secrets ...Text) int {
	start := len(text)
	for s := range each(secrets) {
		// No form is longer than one in which each byte is escaped, as in \u0026.
		tail := text[max(len(text)-6*len(s.Reveal()), 0):]
		for _, form := range s.formsIn(tail) {
			for i := max(len(text)-len(form)+1, 0); i < start; i++ {
				if strings.HasPrefix(form, text[i:]) {
					start = i
				}
			}
		}
	}
	return start
}

// formsIn returns the ways in which the secret may be written in text, longest first.
func (t Text) formsIn(text string) []string {
	if !strings.Contains(text, `\`) {
		return []string{t.Reveal()}
	}
	return []string{inJSON(t.Reveal(), true), inJSON(t.Reveal(), false), t.Reveal()}
}

// inJSON returns value as it stands between the quotes of a JSON string.
func inJSON(value string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // a string always encodes
	return strings.TrimSuffix(quoted.String()[1:], "\"\n")
}

// ScrubError returns an error with err's text and none of the secrets. It does
// not wrap err, which still holds them. Nil stays nil.
func ScrubError(err error, secrets ...Text) error {
	if err == nil {
		return nil
	}
	return errors.New(Scrub(err.Error(), secrets...))
}
