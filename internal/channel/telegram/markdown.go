package telegram

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/channel/markdown"
)

const maxURL = 2048

// Formatted, an answer may take maxGrowth times as many messages as typed, and spareMessages more.
const (
	maxGrowth     = 2
	spareMessages = 2
)

// webURL leaves out the hosts that Telegram does not link, such as localhost.
var webURL = regexp.MustCompile(`^(?i)https?://([a-z0-9-]+\.)+[a-z0-9-]+(:\d{1,5})?([/?#]\S*)?$`)

// format turns an answer into messages. One that is too long to format, or
// whose formatting would take many more messages, goes as typed.
func format(answer string) []part {
	var r renderer
	r.blocks(markdown.Parse(answer), "\n\n")
	slices.SortStableFunc(r.entities, byOffset)
	typed := part{Text: answer}.plain().split()
	if formatted := r.split(); len(formatted) > 0 && len(formatted) <= maxGrowth*len(typed)+spareMessages {
		return formatted
	}
	return typed
}

// A renderer writes blocks into a document.
type renderer struct {
	document
	inQuote bool
}

// blocks writes blocks with a gap between them.
func (r *renderer) blocks(blocks []markdown.Block, gap string) {
	for i, b := range blocks {
		if i > 0 {
			r.add(gap)
		}
		switch b.Kind {
		case markdown.Code:
			from := len(r.units)
			r.add(b.Text)
			r.formatFrom(from, entity{Type: "pre", Language: b.Language})
		case markdown.Quote:
			r.quote(b)
		case markdown.List:
			r.blocks(b.Children, "\n")
		case markdown.Item:
			r.add(b.Marker())
			r.blocks(b.Children, "\n")
		default: // a table or a rule too, which Telegram cannot show
			r.spans(b.Spans, b.Kind == markdown.Heading)
		}
	}
}

// quote marks only the outermost quotation, as Telegram nests none.
func (r *renderer) quote(b markdown.Block) {
	from, inner, nested := len(r.units), len(r.entities), r.inQuote
	r.inQuote = true
	r.blocks(b.Children, "\n\n")
	r.inQuote = nested
	if !nested && len(r.units) > from {
		// Ahead of the entities within it, one of which may have the same range.
		r.entities = slices.Insert(r.entities, inner, entity{Type: "blockquote", Offset: from, Length: len(r.units) - from})
	}
}

// spans writes a paragraph. A link that Telegram would refuse becomes its label and then its target.
func (r *renderer) spans(spans []markdown.Span, bold bool) {
	for len(spans) > 0 {
		url := spans[0].URL
		linkable := len(url) <= maxURL && webURL.MatchString(url)
		shown := url == ""
		for ; len(spans) > 0 && spans[0].URL == url; spans = spans[1:] {
			span := spans[0]
			shown = shown || strings.Contains(span.Text, strings.TrimPrefix(url, "mailto:"))
			span.Bold = span.Bold || bold
			if !linkable {
				span.URL = ""
			}
			r.span(span)
		}
		if !linkable && !shown {
			r.addProse(" (" + url + ")")
		}
	}
}

// span gives each span entities of its own, so that no two overlap in part.
func (r *renderer) span(s markdown.Span) {
	from := len(r.units)
	if s.Code || s.Text == s.URL {
		r.add(s.Text)
	} else {
		r.addProse(s.Text)
	}
	if s.Code && s.URL == "" { // code may not be combined with any other entity
		r.formatFrom(from, entity{Type: "code"})
		return
	}
	if s.URL != "" {
		r.formatFrom(from, entity{Type: "text_link", URL: s.URL})
	}
	if s.Bold {
		r.formatFrom(from, entity{Type: "bold"})
	}
	if s.Italic {
		r.formatFrom(from, entity{Type: "italic"})
	}
	if s.Struck {
		r.formatFrom(from, entity{Type: "strikethrough"})
	}
}

// formatFrom applies e to all that was written since from.
func (r *renderer) formatFrom(from int, e entity) {
	if e.Offset, e.Length = from, len(r.units)-from; e.Length > 0 {
		r.entities = append(r.entities, e)
	}
}
