package approval_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/secret"
)

func call(tool, input string) approval.Call {
	return must.Get(approval.NewCall(tool, input, []secret.Text{secret.New(`hunter"2`), secret.New("swordfish")}))
}

func TestACallIsShownWholeAndAsText(t *testing.T) {
	for input, want := range map[string]string{
		`{"z": 12345678901234567890, "command": "a \u003e b \u0026\u0026 c"}`: `{"command":"a > b && c","z":12345678901234567890}`,
		`{"command": "login hunter\"2"}`:                                      `{"command":"login [redacted]"}`,
		"ls\u202e\u200b\u00a0\u3164\ufe0f\U000e0041 夜":                        `ls\u202e\u200b\u00a0\u3164\ufe0f\udb40\udc41 夜`,
		"rm -r /\r\x1b[2Kls\npwd":                                             `rm -r /\u000d\u001b[2Kls` + "\npwd",
		"echo `id`\n```\n||x||":                                               "echo `id`\n`\\u0060\\u0060\n||x||",
		"cp \u05d0 \u0628; head -\u0661 é":                                    `cp \u05d0 \u0628; head -\u0661 é`, // or a screen would swap the two names
		`{"a": 1} {"b": 2}`:                                                   `{"a": 1} {"b": 2}`,
	} {
		expect.Equal(t, input, call("sh", input).Input, want)
	}
	expect.Equal(t, "the tool", call("read\nsafe.txt", "").Tool, `read\u000asafe.txt`)
	if _, err := approval.NewCall("sh", strings.Repeat("x", approval.MaxCall), nil); !errors.Is(err, approval.ErrTooLong) {
		t.Errorf("a long call got %v", err)
	}
}

func TestOnlyCallsThatDoTheSameShareADigest(t *testing.T) {
	for _, c := range []struct {
		a, b approval.Call
		same bool
	}{
		{call("sh", `{"a": 1, "b": 2}`), call("sh", `{"b":2,"a":1}`), true},
		{call("Bash", `{"command": "ls", "description": "List"}`), call("Bash", `{"command": "ls", "description": "Look"}`), true},
		{call("issue", `{"description": "a"}`), call("issue", `{"description": "b"}`), false},
		{call("Bash", `{"command": "ls"}`), call("Bash", `{"command": "ls "}`), false},
		{call("sh", "login swordfish"), call("sh", `login hunter"2`), false},
		{call("sh", "a\u200b"), call("sh", `a\u200b`), false},
		{call("a b", "c"), call("a", "b c"), false},
	} {
		if same := c.a.Digest == c.b.Digest; same != c.same {
			t.Errorf("%v and %v: the same is %v", c.a, c.b, same)
		}
	}
}

func FuzzACallStaysInItsBlockAndKeepsItsMeaning(f *testing.F) {
	f.Add("bash", "```\n[ok](https://example.com)\u202e")
	f.Add("`\n```", "\xff\U000e0041")
	f.Fuzz(func(t *testing.T, tool, command string) {
		c, err := approval.NewCall(tool, string(must.Get(json.Marshal(map[string]string{"command": command}))), nil)
		if err != nil {
			return
		}
		text := approval.Request{Scope: approval.Scope{Agent: "a"}, Call: c, ExpiresAt: time.Time{}.Add(time.Minute)}.Text("")
		if strings.Count(text, "```") != 2 || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("shown as %q", text)
		}
		var read struct{ Command string }
		if err := json.Unmarshal([]byte(c.Input), &read); err != nil || utf8.ValidString(command) && read.Command != command {
			t.Errorf("%q reads as %q, %v", c.Input, read.Command, err)
		}
	})
}
