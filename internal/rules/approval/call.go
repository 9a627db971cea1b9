package approval

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/bidi"

	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/words"
)

// MaxCall is the most bytes of a call that an operator is asked to read. A longer one is denied, and never cut.
const MaxCall = 64 << 10

// ErrTooLong is the denial of a call that is past [MaxCall].
var ErrTooLong = fmt.Errorf("the call is over %d KiB, which is too long to show to the operator; make it in smaller parts", MaxCall>>10)

// A Call is what an agent asks to do.
type Call struct {
	// Tool and Input are whole, and fit to show: they have no secret, and no character that is hidden or written right to left.
	Tool, Input string
	// Digest is equal for two calls only if they do the same.
	Digest string
}

// NewCall returns the call of a tool with an input, which is JSON or plain text.
func NewCall(tool, input string, secrets []secret.Text) (Call, error) {
	if len(tool)+len(input) > MaxCall {
		return Call{}, ErrTooLong
	}
	effect := input
	if fields, ok := decode(input); ok {
		input = encode(fields)
		if shell := strings.EqualFold(tool, "bash") || tool == "execute"; shell && fields["command"] != nil {
			delete(fields, "description") // the model words it anew for each call, and it does not run
		}
		effect = encode(fields)
	}
	return Call{
		Tool:   escape(secret.Scrub(tool, secrets...), misleads),
		Input:  escape(secret.Scrub(input, secrets...), func(r rune) bool { return r != '\n' && misleads(r) }),
		Digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", tool, effect))),
	}, nil
}

func decode(input string) (fields map[string]any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(input))
	decoder.UseNumber()
	ok = json.Valid([]byte(input)) && decoder.Decode(&fields) == nil
	return fields, ok
}

// encode writes an object with its keys in order, and with no escape that JSON can do without.
func encode(fields map[string]any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // they came from JSON
	return strings.TrimSuffix(text.String(), "\n")
}

// escape writes each unsafe character as \uXXXX. It also escapes a
// backtick that follows another, since those could end a code block.
func escape(text string, unsafe func(rune) bool) string {
	var shown strings.Builder
	var previous rune
	for _, r := range words.Valid(text) {
		if unsafe(r) || r == '`' && previous == '`' {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&shown, `\u%04x`, unit)
			}
		} else {
			shown.WriteRune(r)
		}
		previous = r
	}
	return shown.String()
}

// misleads reports whether r could make a call look like another. Even ordinary right-to-left
// letters do: a screen shows two such file names in reverse order, and moves the signs between them.
func misleads(r rune) bool {
	properties, _ := bidi.LookupRune(r)
	class := properties.Class()
	return hidden(r) || class == bidi.R || class == bidi.AL || class == bidi.AN
}

func hidden(r rune) bool {
	const blankBraille = '\u2800'
	return !unicode.IsPrint(r) || r == blankBraille || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
