package discord

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/markdown"
	"github.com/rouse/rouse/internal/testkit/expect"
)

func format(answer string) (texts []string) {
	for _, p := range (*bot)(nil).Format(answer) {
		texts = append(texts, p.Text)
	}
	return texts
}

func TestMarkupIsKeptAndEachSignThatIsTextIsEscaped(t *testing.T) {
	for typed, want := range map[string]string{
		"**Sum:** *six* ~~five~~ `a*b`":                  "**Sum:** *six* ~~five~~ `a*b`",
		"**bold *both***":                                "**bold** ***both***",
		"**(a)**`b`":                                     "**(a)**" + markdown.WordJoiner + "`b`",
		"6*7*8 in app/__main__.py, 5~9, a || b":          `6\*7\*8 in app/\_\_main\_\_.py, 5\~9, a \|\| b`,
		`C:\Über <t:1700000000> <@1> <#2> 1:100:5`:       `C:\\Über \<t:1700000000> \<@1> \<\#2> 1\:100\:5`,
		"-# small\n> 5\n+ 5":                             "\\-\\# small\n\\> 5\n\\+ 5",
		"#### In C#\n\n1. a\n1. b\n   - c\n7. d":         "### In C\\#\n\n1\\. a\n1\\. b\n    • c\n7\\. d",
		"> one\n> two\n\nthree":                          "> one\n> two\n\nthree",
		"[docs](https://a.example/x_y) https://b.org/_a": "[docs](<https://a.example/x_y>) <https://b.org/_a>",
		"[a_b](https://a.example) ![](https://b.org/c)":  `a\_b (<https://a.example>) <https://b.org/c>`,
		"[me](mailto:me@example.com)":                    "me (mailto:me@example.com)",
		"``a`b``":                                        "`` a`b ``",
		"~~~go\na*b*c\n~~~":                              "```go\na*b*c\n```",
		"- run\n\n      a*b*c":                           "• run\n```\na*b*c\n```",
		"```\necho '``` ||hidden||'\n```":                "```\necho '`" + markdown.WordJoiner + "`" + markdown.WordJoiner + "` ||hidden||'\n```",
		"```\n```":                                       "\\`\\`\\`\n\\`\\`\\`",
	} {
		expect.Equal(t, typed, format(typed), []string{want})
	}
}

// code matches code, and what is escaped.
var code = regexp.MustCompile("(?s)\\\\.|```.+?```|`` .+? ``|`[^`]+`")

func TestNoCutLeavesCodeOpenToBeReadAsMarkup(t *testing.T) {
	for _, answer := range []string{
		strings.Repeat("`6*7*8 is 336` ", 500),
		"first\n`" + strings.Repeat("6*7*8 é ", 500) + "`\nlast",
		strings.Repeat("- 😀 `6*7*8 "+strings.Repeat("x ", 300)+"`\n", 20),
		"```\n" + strings.Repeat("6*7*8\n", 2000) + "```",
		strings.Repeat("6*7*8 ", 20_000), // too long to be formatted
	} {
		parts := format(answer)
		for _, part := range parts {
			if bare := code.ReplaceAllString(part, ""); strings.ContainsAny(bare, "*`") {
				t.Fatalf("%.40q: markup is left in %q", answer, part)
			}
		}
		expect.Equal(t, "the products", strings.Count(strings.ReplaceAll(strings.Join(parts, " "), `\`, ""), "6*7*8"), strings.Count(answer, "6*7*8"))
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("# a\n- **b** `c`\n> [d](https://e.org)\n```\nf\n```")
	f.Add(strings.Repeat("> - *😀*~~|~~", 300))
	f.Fuzz(func(t *testing.T, answer string) {
		if !utf8.ValidString(answer) {
			return
		}
		parts, size := format(answer), 0
		for _, part := range parts {
			if size += len(part); chat.Length(part) > maxUnits || strings.TrimSpace(part) == "" || !utf8.ValidString(part) {
				t.Errorf("Discord would refuse %q", part)
			}
		}
		if size > 20*len(answer)+2048 || parts == nil && strings.TrimSpace(answer) != "" {
			t.Errorf("%d bytes became %d", len(answer), size)
		}
	})
}

func FuzzMessage(f *testing.F) {
	f.Add("<@1> see\n> a\n```\n> b\n```\n>>> c")
	f.Fuzz(func(t *testing.T, text string) {
		raw, _ := json.Marshal(object{"message_snapshots": []object{{"message": object{"content": text}}}})
		if c := decodeMessage(raw).read([]snowflake{1}); c.own != "" {
			t.Errorf("%q of a forward counts as the sender's", c.own)
		}
		if own, _ := cutQuotes(">>> " + text); own != "" {
			t.Errorf("%q of a quotation counts as the sender's", own)
		}
		decodeMessage([]byte(text)).asQuoted("")
	})
}
