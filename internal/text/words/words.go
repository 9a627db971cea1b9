// Package words has the small tools for text: it makes text valid, cuts it to size,
// words counts and lists, and suggests a name for a mistyped one.
package words

import (
	"strings"
	"unicode/utf8"
)

// Valid returns text as valid UTF-8 with no NUL, at which SQLite's functions
// would stop. It is called where text enters, so that no later code has to.
func Valid(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Prefix returns the longest start of text that has at most limit bytes and splits no character.
func Prefix(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// PrefixBy returns the longest start of text whose characters' sizes add up to at most limit.
func PrefixBy(text string, limit int, size func(rune) int) string {
	for i, r := range text {
		if limit -= size(r); limit < 0 {
			return text[:i]
		}
	}
	return text
}

// Suffix returns the longest end of text that has at most limit bytes and splits no character.
func Suffix(text string, limit int) string {
	text = text[max(0, len(text)-limit):]
	for i := 1; i < utf8.UTFMax && text != "" && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}

// Shorten is like [Prefix], and marks a cut with "…".
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Prefix(text, limit) + "…"
}

// Code returns free text as one line of Markdown code, in which nothing is read as markup or a mention.
func Code(text string) string {
	return "`" + strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "'")), " ") + "`"
}
