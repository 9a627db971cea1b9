package richtext

import (
	"strings"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/channel/markdown"
	"github.com/rouse/rouse/internal/text/words"
)

// The most bytes that JSON takes around what it holds.
const (
	blockFrame   = len(`{"type":"rich_text","elements":[]}`)
	sectionFrame = len(`{"type":"rich_text_preformatted","elements":[]},`)
	textFrame    = len(`{"type":"text","text":""},`)
	urlFrame     = len(`,"url":""`)
	styleFrame   = len(`,"style":{}`)
	flagSize     = len(`"italic":true,`)
)

// blockRoom is what an empty block takes.
const blockRoom = MaxSize - blockFrame

// pack puts paragraphs into blocks. It returns none if they need more than most, or if a link is too long for any.
func pack(paragraphs []paragraph, most int) []Element {
	var p packer
	for _, next := range paragraphs {
		if size := next.size(); size <= blockRoom && p.used+size > blockRoom {
			p.flush()
		}
		if p.isIn(next.section) && next.gap != "" {
			p.write(next.section, markdown.Span{Text: next.gap})
		}
		for _, span := range next.spans {
			if frame(span.Style) > blockRoom/2 || len(p.blocks) > most {
				return nil
			}
			p.write(next.section, span)
		}
	}
	if p.flush(); len(p.blocks) > most {
		return nil
	}
	return p.blocks
}

// A packer fills one block after another.
type packer struct {
	blocks   []Element
	sections []Element // of the open block
	used     int       // by those, in bytes

	style markdown.Style  // of the last element
	text  strings.Builder // likewise
}

func (p *packer) isIn(section string) bool {
	return len(p.sections) > 0 && p.sections[len(p.sections)-1].Type == section
}

// flush ends the open block. One that shows nothing is left out, since Slack would refuse it.
func (p *packer) flush() {
	if block := (Element{Type: "rich_text", Elements: p.sections}); strings.TrimSpace(block.Plain()) != "" {
		p.blocks = append(p.blocks, block)
	}
	p.sections, p.used = nil, 0
}

// write adds a span. What does not fit goes on in the next block, after a line or a word if there is one.
func (p *packer) write(section string, s markdown.Span) {
	for rest := s.Text; rest != ""; p.flush() {
		fitting := words.PrefixBy(rest, blockRoom-p.used-sectionFrame-frame(s.Style), runeSize)
		if fitting == rest {
			p.add(section, rest, s.Style)
			return
		}
		cut := strings.LastIndex(fitting, "\n") + 1
		if cut <= len(fitting)/2 {
			cut = max(cut, strings.LastIndex(fitting, " ")+1)
		}
		if cut <= len(fitting)/2 && p.used == 0 {
			cut = len(fitting)
		}
		p.add(section, strings.TrimSuffix(rest[:cut], "\n"), s.Style)
		rest = rest[cut:]
	}
}

// add appends text to the open block, as part of its last element if that looks the same.
func (p *packer) add(section, text string, style markdown.Style) {
	if text == "" {
		return
	}
	if !p.isIn(section) {
		p.sections, p.used = append(p.sections, Element{Type: section}), p.used+sectionFrame
	}
	open := &p.sections[len(p.sections)-1]
	if len(open.Elements) == 0 || p.style != style {
		e := Element{Type: "text", URL: style.URL, Style: Style{style.Bold, style.Italic, style.Struck, style.Code}}
		if e.URL != "" {
			e.Type = "link"
		}
		open.Elements, p.style, p.used = append(open.Elements, e), style, p.used+frame(style)
		p.text.Reset()
	}
	p.text.WriteString(text)
	open.Elements[len(open.Elements)-1].Text = p.text.String()
	p.used += textSize(text)
}

// size returns the room that is sure to hold a paragraph, or any number past a block's room.
func (p paragraph) size() int {
	size := 2 * sectionFrame // its own or its gap, and the one that write keeps spare
	for _, s := range p.spans {
		if size += frame(s.Style) + textSize(s.Text); size > blockRoom {
			break
		}
	}
	return size
}

// frame returns the size of an element with no text.
func frame(s markdown.Style) int {
	size, styles := textFrame, 0
	if s.URL != "" {
		size += urlFrame + textSize(s.URL)
	}
	for _, set := range [...]bool{s.Bold, s.Italic, s.Struck, s.Code} {
		if set {
			styles = max(styles, styleFrame) + flagSize
		}
	}
	return size + styles
}

func textSize(text string) (size int) {
	for _, r := range text {
		size += runeSize(r)
	}
	return size
}

// runeSize is the most that r takes in JSON.
func runeSize(r rune) int {
	switch {
	case strings.ContainsRune("\"\\\n\r\t", r):
		return len(`\n`)
	case r < ' ', strings.ContainsRune("<>&\u2028\u2029\ufffd", r):
		return len(`\u0000`)
	default:
		return utf8.RuneLen(r)
	}
}
