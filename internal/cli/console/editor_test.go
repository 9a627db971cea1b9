package console

import (
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"
)

func ctrl(r rune) tea.KeyPressMsg    { return tea.KeyPressMsg{Code: r, Mod: tea.ModCtrl} }
func special(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r} }
func letter(r rune) tea.KeyPressMsg  { return tea.KeyPressMsg{Code: r, Text: string(r)} }

func TestKeysEditAsInAShell(t *testing.T) {
	left, backspace := special(tea.KeyLeft), special(tea.KeyBackspace)
	for _, c := range []struct {
		text string
		keys []tea.KeyPressMsg
		want string
	}{
		{"a🇩🇪e\u0301", []tea.KeyPressMsg{left, backspace}, "a|e\u0301"},
		{"one two  ", []tea.KeyPressMsg{ctrl('w')}, "one |"},
		{"one\ntwo", []tea.KeyPressMsg{left, ctrl('u')}, "one\n|o"},
		{"one\ntwo", []tea.KeyPressMsg{ctrl('a'), left, left, ctrl('k')}, "on|\ntwo"},
		{"日本", []tea.KeyPressMsg{ctrl('a'), special(tea.KeyDelete), letter('x')}, "x|本"},
		{"", []tea.KeyPressMsg{left, backspace, special(tea.KeyRight), special(tea.KeyDelete)}, "|"},
	} {
		var e editor
		e.set(c.text)
		for _, key := range c.keys {
			e.press(key)
		}
		if got := e.text[:e.cursor] + "|" + e.text[e.cursor:]; got != c.want {
			t.Errorf("%q after %v is %q, want %q", c.text, c.keys, got, c.want)
		}
	}
}

func TestTheCursorFollowsWrappedRows(t *testing.T) {
	var e editor
	e.set("renew the 日本 key")
	rows, here := e.view(10, 5)
	if !slices.Equal(rows, []string{"renew the ", "日本 key"}) || here.row != 1 || here.column != 8 {
		t.Fatalf("the rows are %q, with the cursor at %+v", rows, here)
	}
	if !e.moveRows(-1, 10) || e.text[:e.cursor] != "renew th" || e.moveRows(-1, 10) {
		t.Errorf("going up led to after %q", e.text[:e.cursor])
	}
}
