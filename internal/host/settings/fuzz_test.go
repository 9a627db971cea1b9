package settings

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzNoKeyPassesTheSieveWhereverItStands(f *testing.F) {
	f.Add("provider", "options", `{"baseURL": "https://me:x@a.example/v1?k=1", "env": {"A": 1}, "args": ["$KEY"]}`)
	f.Add("env", "env", "[]")
	f.Fuzz(func(t *testing.T, outer, inner, other string) {
		const key = "sk-hush-9fQ2xW7kLm4Zp8Rt"
		var beside any
		if json.Unmarshal([]byte(other), &beside) != nil || strings.Contains(outer+inner+other, key) ||
			nameEntry.MatchString(outer) || nameEntry.MatchString(inner) { // those hold the names of variables
			return
		}
		doc := map[string]any{outer: []any{beside, map[string]any{inner: map[string]any{"apiKey": key}}}}
		new(keyFilter).object(doc, false)
		if sifted, err := json.Marshal(doc); err != nil || strings.Contains(string(sifted), key) {
			t.Errorf("got %s, %v", sifted, err)
		}
	})
}
