package mail

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// htmlToText returns the text of an HTML mail, with > before each quoted line.
// Converters to text drop the ids and classes by which quotes are known.
//
// It builds no tree. A parser repeats each unclosed element in every later paragraph,
// so the tree of a small mail can take gigabytes.
func htmlToText(page string) string {
	w := textWriter{replies: gmailReplies(page)}
	for at, t := range tokens(page) {
		switch t.Type {
		case html.TextToken:
			w.write(t.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			w.open(at, t)
		case html.EndTagToken:
			w.close(t.DataAtom)
		default:
		}
	}
	w.endLink()
	w.endLine()
	return w.text.String()
}

// A token is a piece of HTML, with only those attributes that its text depends on.
type token struct {
	Type                 html.TokenType
	DataAtom             atom.Atom
	Data                 string // of text
	id, class, href, alt string
}

func (t token) hasClass(name string) bool {
	return strings.Contains(t.class, name) && slices.Contains(strings.Fields(t.class), name)
}

// tokens yields each token with its number.
func tokens(page string) iter.Seq2[int, token] {
	return func(yield func(int, token) bool) {
		z := html.NewTokenizer(strings.NewReader(page))
		for at := 0; ; at++ {
			t := token{Type: z.Next()}
			if t.Type == html.TextToken {
				t.Data = string(z.Text())
			} else {
				t.readTag(z)
			}
			if t.Type == html.ErrorToken || !yield(at, t) {
				return
			}
		}
	}
}

func (t *token) readTag(z *html.Tokenizer) {
	name, more := z.TagName()
	t.DataAtom = atom.Lookup(name)
	for more {
		var key, value []byte
		switch key, value, more = z.TagAttr(); string(key) {
		case "id":
			t.id = string(value)
		case "class":
			t.class = string(value)
		case "href":
			t.href = string(value)
		case "alt":
			t.alt = string(value)
		}
	}
}

// gmailReplies returns the numbers of Gmail's quotes that have a blockquote as a child.
// Those are replies, in which the sender may write between the blockquotes.
func gmailReplies(page string) map[int]bool {
	replies := map[int]bool{}
	var open []int // the divs and blockquotes: a Gmail quote's number, or -1
	for at, t := range tokens(page) {
		switch {
		case t.DataAtom != atom.Div && t.DataAtom != atom.Blockquote:
		case t.Type == html.EndTagToken:
			open = open[:max(0, len(open)-1)]
		case t.DataAtom == atom.Div && t.hasClass("gmail_quote"):
			open = append(open, at)
		default:
			if t.DataAtom == atom.Blockquote && len(open) > 0 {
				replies[open[len(open)-1]] = true
			}
			open = append(open, -1)
		}
	}
	return replies
}

type textWriter struct {
	text, line          strings.Builder
	replies             map[int]bool
	quotes, pre, hidden int    // how many elements of each kind are open
	forwarded           bool   // all that follows is quoted
	link                string // the address of the open link, unless its text has shown it
}

func (w *textWriter) open(at int, t token) {
	if w.startsForward(at, t) {
		w.endLine()
		w.forwarded = true
	}
	switch t.DataAtom {
	case atom.Br:
		w.breakLine()
	case atom.Img:
		w.write(t.alt)
	case atom.A:
		if w.endLink(); strings.HasPrefix(t.href, "http") {
			w.link = t.href
		}
	case atom.Li:
		w.endLine()
		w.write("- ")
	default:
		w.nest(t.DataAtom, 1)
	}
}

func (w *textWriter) close(element atom.Atom) {
	if element == atom.A {
		w.endLink()
	}
	w.nest(element, -1)
}

// nest enters or leaves an element.
func (w *textWriter) nest(element atom.Atom, step int) {
	switch element {
	case atom.Script, atom.Style, atom.Template, atom.Title:
		w.hidden = max(0, w.hidden+step)
	case atom.Td, atom.Th:
		w.write(" ")
	case atom.Blockquote:
		w.endLine()
		w.quotes = max(0, w.quotes+step)
	case atom.Pre:
		w.endLine()
		w.pre = max(0, w.pre+step)
	case atom.P, atom.Div, atom.Tr, atom.Hr, atom.Dt, atom.Dd, atom.Ul, atom.Ol, atom.Li, atom.Table, atom.Section,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.endLine()
	default:
	}
}

func (w *textWriter) endLink() {
	if w.link != "" {
		w.write(" (" + w.link + ")")
	}
	w.link = ""
}

func (w *textWriter) write(text string) {
	if w.hidden > 0 {
		return
	}
	if text == w.link {
		w.link = ""
	}
	for _, r := range text {
		if r == '\n' && w.pre > 0 {
			w.breakLine()
		} else if r != '\r' {
			w.line.WriteRune(r)
		}
	}
}

// endLine breaks the line unless it is blank.
func (w *textWriter) endLine() {
	if strings.TrimSpace(w.line.String()) != "" {
		w.breakLine()
	}
	w.line.Reset()
}

func (w *textWriter) breakLine() {
	line := w.line.String()
	w.line.Reset()
	if w.pre == 0 {
		line = strings.Join(strings.Fields(line), " ")
	}
	if w.quotes > 0 || w.forwarded {
		line = "> " + line
	}
	w.text.WriteString(line + "\n")
}

// startsForward recognizes where mail programs begin an earlier mail that they do
// not put in a blockquote.
func (w *textWriter) startsForward(at int, t token) bool {
	return strings.HasSuffix(t.id, "divRplyFwdMsg") || // Outlook
		t.DataAtom == atom.Div && t.hasClass("gmail_quote") && !w.replies[at] ||
		t.hasClass("moz-forward-container") || t.hasClass("yahoo_quoted")
}
