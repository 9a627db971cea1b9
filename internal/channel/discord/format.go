package discord

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/markdown"
)

// maxUnits is the length of a message, in UTF-16 units.
const maxUnits = 2000

// Sizes in bytes. They keep [chat.Split] from cutting through markup, after which the rest of a line would be read anew.
const (
	maxPiece     = 400  // of the text inside one pair of marks
	maxLink      = 1500 // of a link's label and target
	maxShortLine = 900  // Split cuts after a line that is no longer; a longer one is made a paragraph, which it does not cut
)

const fence = "```"

// Format implements [chat.Adapter]. Discord reads Markdown by rules of its own,
// so the answer is written anew, with a backslash before each sign that is text.
func (*bot) Format(answer string) []chat.Part {
	var w writer
	if w.blocks(markdown.Parse(answer)); strings.TrimSpace(w.text.String()) == "" {
		w.spans([]markdown.Span{{Text: answer}})
	}
	return chat.Split(w.text.String(), maxUnits)
}

// A writer writes blocks in Discord's Markdown.
type writer struct {
	text      strings.Builder
	marker    string // begins the next line: an item's number, or a heading's signs
	quote     string // begins each line
	openLists int
}

// blocks writes blocks. Outside lists, a blank line lies between them.
func (w *writer) blocks(blocks []markdown.Block) {
	for i, b := range blocks {
		if i > 0 && w.openLists == 0 {
			w.blankLine()
		}
		switch b.Kind {
		case markdown.Code:
			w.code(b)
		case markdown.Quote: // Discord nests none
			outer := w.quote
			w.quote = "> "
			w.blocks(b.Children)
			w.quote = outer
		case markdown.List:
			w.openLists++
			w.blocks(b.Children)
			w.openLists--
		case markdown.Item: // Discord's own lists would count anew
			w.marker = cmp.Or(w.marker, strings.Repeat("    ", b.Level)) + escape(cmp.Or(b.Number, "•")) + " "
			w.blocks(b.Children)
			w.flushMarker()
		case markdown.Heading:
			w.marker = cmp.Or(w.marker, strings.Repeat("#", min(b.Level, 3))+" ")
			w.spans(b.Spans)
		default: // a table or a rule too, which Discord cannot show
			w.spans(b.Spans)
		}
	}
}

func (w *writer) flushMarker() {
	if w.marker != "" {
		w.line(nil)
	}
}

var backticks = regexp.MustCompile("`{3,}")

// code writes a code block. Discord ends one at any three backticks, even within a line.
func (w *writer) code(b markdown.Block) {
	if w.flushMarker(); strings.TrimSpace(b.Text) == "" {
		return
	}
	text := backticks.ReplaceAllStringFunc(b.Text, func(run string) string { return strings.Join(strings.Split(run, ""), markdown.WordJoiner) })
	w.text.WriteString(fence + b.Language + "\n" + text + "\n" + fence + "\n")
}

// spans writes a paragraph. No pair of marks reaches over the end of a line.
func (w *writer) spans(spans []markdown.Span) {
	var pieces []string
	for len(spans) > 0 {
		span := spans[0]
		if spans = spans[1:]; span.URL != "" {
			label := []string{span.Text}
			for ; len(spans) > 0 && spans[0].URL == span.URL; spans = spans[1:] {
				label = append(label, spans[0].Text)
			}
			pieces = append(pieces, link(strings.ReplaceAll(strings.Join(label, ""), "\n", " "), span.URL)...)
			continue
		}
		for i, text := range strings.Split(span.Text, "\n") {
			if i > 0 {
				w.line(pieces)
				pieces = nil
			}
			pieces = append(pieces, styled(text, span.Style)...)
		}
	}
	w.line(pieces)
}

// line writes pieces as a line, or as several paragraphs if it would not fit a message.
func (w *writer) line(pieces []string) {
	var lines []string
	open := []byte(w.quote + w.marker)
	used := chat.Length(string(open))
	for _, piece := range pieces {
		if used+chat.Length(piece) >= maxUnits {
			lines, open, used = append(lines, string(open)), []byte(w.quote), len(w.quote)
		} else if len(open) > 0 && isMark(open[len(open)-1]) && isMark(piece[0]) {
			piece = markdown.WordJoiner + piece
		}
		open, used = append(open, piece...), used+chat.Length(piece)
	}
	if w.marker = ""; lines == nil && len(open) <= maxShortLine {
		w.text.WriteString(string(open) + "\n")
		return
	}
	w.blankLine()
	w.text.WriteString(strings.Join(append(lines, string(open)), "\n\n") + "\n\n")
}

func (w *writer) blankLine() {
	if written := w.text.String(); written != "" && !strings.HasSuffix(written, "\n\n") {
		w.text.WriteString("\n")
	}
}

func isMark(sign byte) bool { return sign == '*' || sign == '~' || sign == '`' }

// link returns a link as pieces. A target in angle brackets ends there, whatever follows it.
func link(label, url string) []string {
	shown := strings.Contains(label, strings.TrimPrefix(url, "mailto:"))
	linkable := strings.HasPrefix(url, "http") && len(url) <= maxLink && !strings.ContainsAny(url, " \t\n<>`")
	target := []string{"<" + url + ">"}
	if !linkable {
		target = styled(url, markdown.Style{})
	}
	switch {
	case label == url, strings.TrimSpace(label) == "":
		return target
	case linkable && len(label+url) <= maxLink && escape(label) == label && !strings.ContainsAny(label+url, "()]"):
		return []string{"[" + label + "](<" + url + ">)"}
	case shown && !linkable:
		return styled(label, markdown.Style{})
	default:
		return append(append(append(styled(label, markdown.Style{}), " ("), target...), ")")
	}
}

// styled returns part of a line as pieces, each with its own marks.
func styled(text string, style markdown.Style) (pieces []string) {
	for text != "" {
		end := len(text)
		if end > maxPiece {
			for end = maxPiece; end > maxPiece-utf8.UTFMax && !utf8.RuneStart(text[end]); {
				end--
			}
			end = cmp.Or(strings.LastIndexByte(text[:end], ' ')+1, end)
		}
		// A mark counts only where it touches its text.
		from, core := end-len(strings.TrimLeftFunc(text[:end], unicode.IsSpace)), strings.TrimSpace(text[:end])
		pieces, text = append(pieces, text[:from]+marked(core, style)+text[from+len(core):end]), text[end:]
	}
	return pieces
}

func marked(text string, style markdown.Style) string {
	switch {
	case text == "":
		return ""
	case style.Code && !strings.Contains(text, "`"):
		return "`" + text + "`"
	case style.Code && !strings.Contains(text, "``"):
		return "`` " + text + " ``"
	}
	text = escape(text)
	if style.Struck && !strings.HasSuffix(text, "~") { // Discord would take that for half of the closing mark
		text = "~~" + text + "~~"
	}
	if style.Italic {
		text = "*" + text + "*"
	}
	if style.Bold {
		text = "**" + text + "**"
	}
	return text
}

var (
	// signs matches what may be markup anywhere, and the colons of an emoji's name or of an address that is no link.
	signs = regexp.MustCompile("[\\\\*_~`|#<\\[]|(:[\\w+-]+)+:|://")
	// blockSign matches what would start a list or a quotation.
	blockSign = regexp.MustCompile(`^([-+>]|\d+[.)](\s|$))`)
	backslash = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "~", `\~`, "`", "\\`", "|", `\|`, "#", `\#`, "<", `\<`, "[", `\[`, ":", `\:`)
)

// escape returns text that Discord shows as it is, also at the start of a line.
func escape(text string) string {
	text = signs.ReplaceAllStringFunc(text, backslash.Replace)
	if blockSign.MatchString(text) {
		at := strings.IndexAny(text, "-+>.)")
		return text[:at] + `\` + text[at:]
	}
	return text
}
