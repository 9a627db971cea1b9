// Package richtext shows an answer as Slack's rich_text blocks, for the Slack chat and for incoming
// webhooks. A block's styles lie beside its text, so Slack finds no markup and no mention in it.
package richtext

import (
	"regexp"
	"strings"

	"github.com/rouse/rouse/internal/channel/markdown"
)

// MaxSize is the most bytes of a block's JSON. Slack documents no limit, and chat.postMessage refuses blocks from about 13,000.
const MaxSize = 12_000

// Formatted, an answer may take maxGrowth times as many blocks as typed, and spareBlocks more.
const (
	maxGrowth   = 2
	spareBlocks = 2
)

// The types of section. Each starts on a new line, and none holds another.
const (
	sectionPlain = "rich_text_section"
	sectionQuote = "rich_text_quote"
	sectionCode  = "rich_text_preformatted"
)

// An Element is a block, a section of one, or a text or link in a section.
type Element struct {
	Type     string    `json:"type"`
	ID       string    `json:"block_id,omitempty"`
	Elements []Element `json:"elements,omitempty"`
	Text     string    `json:"text,omitempty"`
	URL      string    `json:"url,omitempty"`
	Style    Style     `json:"style,omitzero"`
}

// A Style is how a text or link is shown.
type Style struct {
	Bold   bool `json:"bold,omitempty"`
	Italic bool `json:"italic,omitempty"`
	Strike bool `json:"strike,omitempty"`
	Code   bool `json:"code,omitempty"`
}

// Format returns an answer as blocks, one for each message. A paragraph or a code block that fits one is never
// cut. An answer that is too long to format, or whose formatting would take many more blocks, goes as typed.
func Format(answer string) []Element {
	typed := pack([]paragraph{{section: sectionPlain, spans: []markdown.Span{{Text: answer}}}}, len(answer))
	var l layout
	l.blocks(markdown.Parse(answer), sectionPlain, "\n\n")
	if formatted := pack(l.paragraphs, maxGrowth*len(typed)+spareBlocks); len(formatted) > 0 {
		return formatted
	}
	return typed
}

// Plain returns the text of a block, with each link's target after its label.
func (e Element) Plain() string {
	var text strings.Builder
	for i, section := range e.Elements {
		if i > 0 {
			text.WriteString("\n")
		}
		for _, piece := range section.Elements {
			if text.WriteString(piece.Text); piece.URL != "" && piece.URL != piece.Text {
				text.WriteString(" (" + piece.URL + ")")
			}
		}
	}
	return text.String()
}

var (
	entities  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	broadcast = regexp.MustCompile(`(?i)@(channel|here|everyone|all\b)`)
)

// Escape disarms <!channel> and <@U123> in a message's text field. Services that copy
// Slack's format also act on a bare @channel or @all, so that gets an invisible word joiner.
func Escape(text string) string {
	return broadcast.ReplaceAllString(entities.Replace(text), "@"+markdown.WordJoiner+"$1")
}

// A paragraph is what is kept in one block if it fits.
type paragraph struct {
	section string
	gap     string // goes before it, unless it starts a section
	spans   []markdown.Span
}

// A layout flattens Markdown's blocks into paragraphs.
type layout struct {
	paragraphs []paragraph
	gap        string // before the next paragraph
}

func (l *layout) blocks(blocks []markdown.Block, section, gap string) {
	for i, b := range blocks {
		if i > 0 {
			l.gap = gap
		}
		switch b.Kind {
		case markdown.Code:
			l.add(sectionCode, markdown.Span{Text: b.Text})
		case markdown.Quote:
			l.blocks(b.Children, sectionQuote, "\n\n")
		case markdown.List:
			l.blocks(b.Children, section, "\n")
		case markdown.Item:
			l.add(section, markdown.Span{Text: b.Marker()})
			l.blocks(b.Children, section, "\n")
		default:
			for _, span := range b.Spans {
				span.Bold = span.Bold || b.Kind == markdown.Heading
				l.add(section, span)
			}
		}
	}
}

func (l *layout) add(section string, s markdown.Span) {
	if s.Text == "" { // Slack refuses an empty element
		return
	}
	if n := len(l.paragraphs); n == 0 || l.gap != "" || l.paragraphs[n-1].section != section {
		l.paragraphs, l.gap = append(l.paragraphs, paragraph{section: section, gap: l.gap}), ""
	}
	last := &l.paragraphs[len(l.paragraphs)-1]
	last.spans = append(last.spans, s)
}
