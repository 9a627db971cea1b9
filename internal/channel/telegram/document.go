package telegram

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/rouse/rouse/internal/channel/markdown"
)

// The limits of one message. Telegram ignores entities past the hundredth, and
// refuses a message whose links come to about 9 kB.
const (
	maxUnits     = 4096
	maxEntities  = 100
	maxLinkBytes = 4096
)

// An entity formats a range of text, which is counted in UTF-16 units.
type entity struct {
	Type     string `json:"type"`
	Offset   int    `json:"offset"`
	Length   int    `json:"length"`
	URL      string `json:"url,omitempty"`
	Language string `json:"language,omitempty"`
}

func (e entity) end() int { return e.Offset + e.Length }

// byOffset puts an entity before those that it contains.
func byOffset(a, b entity) int { return cmp.Or(a.Offset-b.Offset, b.Length-a.Length) }

// A document is formatted text of any length. The formatting lies beside the text,
// so Telegram has no markup to parse, and the text can be cut anywhere.
type document struct {
	units    []uint16
	entities []entity // sorted byOffset
}

// A part is a piece of a document that fits one message.
type part struct {
	Text     string
	Entities []entity
}

// add appends text as it is. Telegram finds no mention inside code or a link.
func (d *document) add(text string) {
	for _, r := range text {
		d.units = utf16.AppendRune(d.units, r)
	}
}

// addProse appends text so that it mentions nobody. Mail addresses stay whole.
func (d *document) addProse(text string) {
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			continue // Telegram drops some, which could join an "@" to a name
		}
		n := len(d.units)
		if n > 0 && d.units[n-1] == '@' && r != ' ' && r != '\n' && (n == 1 || !alphanumeric(d.units[n-2])) {
			d.add(markdown.WordJoiner)
		}
		d.units = utf16.AppendRune(d.units, r)
	}
}

func alphanumeric(u uint16) bool {
	return 'a' <= u && u <= 'z' || 'A' <= u && u <= 'Z' || '0' <= u && u <= '9'
}

// plain returns p without formatting, and with the targets of its links below it.
func (p part) plain() (d document) {
	d.addProse(p.Text)
	for _, e := range p.Entities {
		if e.URL != "" && !strings.Contains(p.Text, e.URL) {
			d.addProse("\n" + e.URL)
		}
	}
	return d
}

// split cuts d into messages. Formatting that spans a cut goes on after it.
func (d document) split() (parts []part) {
	var open []entity // those that reach into the message at hand
	ahead := d.entities
	for from := 0; from < len(d.units); {
		if d.units[from] == '\n' {
			from++
			continue
		}
		open = slices.DeleteFunc(open, func(e entity) bool { return e.end() <= from })
		for ; len(ahead) > 0 && len(open) <= maxEntities && ahead[0].Offset < from+maxUnits; ahead = ahead[1:] {
			if ahead[0].end() > from {
				open = append(open, ahead[0])
			}
		}
		near := document{d.units, open}
		to := near.cut(from)
		if p := near.slice(from, to); p.Text != "" {
			parts = append(parts, p)
		}
		from = to
	}
	return parts
}

// cut returns where the message that starts at from ends: before a code block that the next can hold
// whole, or after a paragraph, a line or a word in the second half of what fits, else at the last character.
// No entity of d may end before from.
func (d document) cut(from int) int {
	to := min(from+maxUnits, len(d.units))
	count, links := 0, 0
	for _, e := range d.entities {
		count, links = count+1, links+len(e.URL)
		if e.Offset >= to || count > maxEntities || links > maxLinkBytes {
			to = min(to, e.Offset)
			break
		}
	}
	if to == len(d.units) {
		return to
	}
	for _, e := range d.entities {
		if e.Type == "pre" && from < e.Offset && e.Offset < to && to < e.end() && e.Length <= maxUnits {
			return e.Offset
		}
	}
	for _, gap := range [][]uint16{{'\n', '\n'}, {'\n'}, {' '}} {
		for i := to; i-len(gap) > (from+to)/2; i-- {
			if slices.Equal(d.units[i-len(gap):i], gap) {
				return i
			}
		}
	}
	if utf16.DecodeRune(rune(d.units[to-1]), rune(d.units[to])) != unicode.ReplacementChar {
		to--
	}
	return to
}

func (d document) slice(from, to int) part {
	for to > from && unicode.IsSpace(rune(d.units[to-1])) {
		to--
	}
	p := part{Text: string(utf16.Decode(d.units[from:to]))}
	for _, e := range d.entities {
		if start, end := max(e.Offset, from), min(e.end(), to); start < end {
			e.Offset, e.Length = start-from, end-start
			p.Entities = append(p.Entities, e)
		}
	}
	return p
}
