// Package markdown reads an answer as Markdown, for each channel to show in its own way.
//
// Its rules are narrower than CommonMark's, which would turn 6*7*8 into 678 and
// renumber lists. A mark that may be part of a word, a number or a path stays as
// it was typed, and so do tags, entities and backslashes. goldmark finds the
// blocks; the text within them is read here, in one pass.
package markdown

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// MaxLength is the size in bytes of the longest answer that is formatted.
const MaxLength = 64 << 10

// A Kind is what a [Block] is.
type Kind int

// The kinds of block, and the fields that each one uses.
const (
	Paragraph Kind = iota // Spans
	Heading               // Spans, Level
	Code                  // Text, Language
	Rule                  // Spans, for a channel that draws no rules
	Quote                 // Children
	List                  // Children, which are items
	Item                  // Children, Number, Level
	Table                 // Rows, and Spans for a channel that shows no tables
)

// A Block is a paragraph, or something else that begins on a line of its own.
type Block struct {
	Kind     Kind
	Spans    []Span
	Children []Block
	Rows     [][]Cell // the header first; a row has as many cells as were typed
	Text     string
	Language string
	Number   string // as typed, such as "7." or "1)"; empty for a bullet
	Level    int    // of an item, how many lists lie around its own
}

// Marker returns what begins an item in a channel that has no lists, or whose lists would count anew.
func (b Block) Marker() string {
	return strings.Repeat("    ", b.Level) + cmp.Or(b.Number, "•") + " "
}

// A Span is text in one style. It may hold line breaks.
type Span struct {
	Text string
	Style
}

// A Style is how a [Span] is shown. The zero value is plain.
type Style struct {
	Bold, Italic, Struck, Code bool
	URL                        string // starts with http://, https:// or mailto:
}

var languageName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+#-]{0,15}$`)

// Parse returns the blocks of an answer, or none if it is to be shown as typed.
// An image is read as a link. Time and memory are in step with the answer's length.
func Parse(answer string) []Block {
	if len(answer) > MaxLength {
		return nil
	}
	r, document := read(strings.ReplaceAll(answer, "\r\n", "\n") + "\n") // goldmark loses a last line such as "```5" that has no end
	return r.children(document)
}

// A reader turns goldmark's tree into blocks.
type reader struct {
	source     []byte
	references references
	openLists  int
}

func read(answer string) (*reader, ast.Node) {
	r := &reader{source: []byte(answer), references: findReferences(answer)}
	return r, blockParser.Parse(text.NewReader(r.source))
}

func (r *reader) children(parent ast.Node) (blocks []Block) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Heading:
			blocks = append(blocks, Block{Kind: Heading, Level: n.Level, Spans: r.spans(r.prose(n))})
		case *ast.CodeBlock:
			blocks = append(blocks, Block{Kind: Code, Text: r.code(n)})
		case *ast.FencedCodeBlock:
			blocks = append(blocks, r.fenced(n))
		case *ast.ThematicBreak:
			blocks = append(blocks, Block{Kind: Rule, Spans: []Span{{Text: "———"}}})
		case *ast.Blockquote:
			blocks = append(blocks, Block{Kind: Quote, Children: r.children(n)})
		case *ast.List:
			r.openLists++
			blocks = append(blocks, Block{Kind: List, Children: r.children(n)})
			r.openLists--
		case *ast.ListItem:
			blocks = append(blocks, Block{Kind: Item, Number: numberOf(n).text, Level: r.openLists - 1, Children: r.children(n)})
		default:
			blocks = r.appendParagraph(blocks, r.prose(n))
		}
	}
	return blocks
}

// prose returns the lines of a paragraph or heading, without the marks of the blocks around it.
func (r *reader) prose(n ast.Node) string {
	var b strings.Builder
	for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
		b.Write(r.source[line.Start:line.Stop])
	}
	return b.String()
}

func (r *reader) code(n ast.Node) string {
	return strings.TrimRight(string(n.Lines().Value(r.source)), "\n")
}

// fenced keeps what follows the opening fence as code, unless it only names the code's language.
func (r *reader) fenced(n *ast.FencedCodeBlock) Block {
	b := Block{Kind: Code, Text: r.code(n)}
	if n.Info == nil {
		return b
	}
	if info := string(n.Info.Value(r.source)); b.Text != "" && languageName.MatchString(info) {
		b.Language = info
	} else {
		b.Text = strings.TrimRight(info+"\n"+b.Text, "\n")
	}
	return b
}
