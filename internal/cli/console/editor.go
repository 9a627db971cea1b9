package console

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/text/display"
)

// maxLayoutBytes is how many bytes on either side of the cursor are laid out, so that a huge paste costs nothing.
const maxLayoutBytes = 4 << 10

// An editor holds the message that is being typed. It stands in for the text area of
// Bubbles, which imports Lip Gloss and turns pasted tabs into blanks.
type editor struct {
	text   string
	cursor int // in bytes
}

func (e *editor) set(text string) { e.text, e.cursor = text, len(text) }

// insert takes typed or pasted text. Terminals paste a line break as CR.
func (e *editor) insert(s string) {
	s = strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
	e.text = e.text[:e.cursor] + s + e.text[e.cursor:]
	e.cursor += len(s)
}

// cut removes what lies between the cursor and an offset.
func (e *editor) cut(to int) {
	from, to := min(e.cursor, to), max(e.cursor, to)
	e.text, e.cursor = e.text[:from]+e.text[to:], from
}

func (e *editor) press(key tea.KeyPressMsg) {
	before, after := e.text[:e.cursor], e.text[e.cursor:]
	switch key.String() {
	case "left", "ctrl+b":
		e.cursor = e.previous()
	case "right", "ctrl+f":
		e.cursor += len(firstCharacter(after))
	case "alt+left", "ctrl+left", "alt+b":
		e.cursor = len(dropWord(before, strings.TrimRightFunc))
	case "alt+right", "ctrl+right", "alt+f":
		e.cursor = len(e.text) - len(dropWord(after, strings.TrimLeftFunc))
	case "home", "ctrl+a":
		e.cursor = e.lineStart()
	case "end", "ctrl+e":
		e.cursor = e.lineEnd()
	case "backspace", "shift+backspace", "ctrl+h":
		e.cut(e.previous())
	case "delete", "ctrl+d":
		e.cut(e.cursor + len(firstCharacter(after)))
	case "ctrl+w", "alt+backspace", "ctrl+backspace":
		e.cut(len(dropWord(before, strings.TrimRightFunc)))
	case "ctrl+u":
		e.cut(e.lineStart())
	case "ctrl+k":
		e.cut(e.lineEnd())
	case "ctrl+j", "alt+enter", "shift+enter":
		e.insert("\n")
	default:
		e.insert(key.Text)
	}
}

func (e *editor) lineStart() int { return strings.LastIndexByte(e.text[:e.cursor], '\n') + 1 }

func (e *editor) lineEnd() int {
	rest, _, _ := strings.Cut(e.text[e.cursor:], "\n")
	return e.cursor + len(rest)
}

// previous returns the offset of the character before the cursor.
func (e *editor) previous() int {
	at, _ := e.span()
	for at < e.cursor {
		next := at + len(firstCharacter(e.text[at:]))
		if next >= e.cursor {
			break
		}
		at = next
	}
	return at
}

// span returns the part of the text around the cursor that is laid out.
func (e *editor) span() (from, to int) {
	from, to = max(e.cursor-maxLayoutBytes, 0), min(e.cursor+maxLayoutBytes, len(e.text))
	for from > 0 && !utf8.RuneStart(e.text[from]) {
		from--
	}
	return from, to
}

// firstCharacter returns what a reader takes for one character, such as a flag or an accented letter.
func firstCharacter(s string) string {
	if s == "" {
		return ""
	}
	cluster, _ := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
	return cluster
}

func dropWord(s string, trim func(string, func(rune) bool) string) string {
	return trim(trim(s, unicode.IsSpace), func(r rune) bool { return !unicode.IsSpace(r) })
}

// A place is where the cursor is drawn when it is at an offset.
type place struct{ offset, row, column int }

// layout wraps the text at blanks, and returns its rows and each place in them.
func (e *editor) layout(width int) (rows []string, places []place) {
	var row strings.Builder
	column := 0
	newRow := func() {
		rows, column = append(rows, row.String()), 0
		row.Reset()
	}
	at, to := e.span()
	for startsWord := true; at < to; {
		character := firstCharacter(e.text[at:to])
		shown := strings.ReplaceAll(display.Text(character), "\t", "  ")
		needs := ansi.StringWidth(shown)
		if startsWord {
			word, _, _ := strings.Cut(e.text[at:to], " ")
			word, _, _ = strings.Cut(word, "\n")
			if whole := ansi.StringWidth(word); whole <= width {
				needs = max(needs, whole)
			}
		}
		if column > 0 && column+needs > width {
			newRow()
		}
		places = append(places, place{at, len(rows), column})
		if character == "\n" {
			newRow()
		} else {
			row.WriteString(shown)
			column += ansi.StringWidth(shown)
		}
		at, startsWord = at+len(character), character == " " || character == "\n"
	}
	return append(rows, row.String()), append(places, place{at, len(rows), column})
}

func (e *editor) here(places []place) place {
	return places[slices.IndexFunc(places, func(p place) bool { return p.offset >= e.cursor })]
}

// moveRows moves the cursor up or down by rows, and reports whether there is such a row.
func (e *editor) moveRows(by, width int) (moved bool) {
	_, places := e.layout(width)
	here := e.here(places)
	for _, p := range places {
		if p.row == here.row+by && p.column <= here.column {
			e.cursor, moved = p.offset, true
		}
	}
	return moved
}

// view returns at most height rows around the cursor, and its place in them.
func (e *editor) view(width, height int) ([]string, place) {
	rows, places := e.layout(width)
	here := e.here(places)
	from, to := window(len(rows), here.row, height)
	here.row -= from
	return rows[from:to], here
}
