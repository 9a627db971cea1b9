package markdown

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
)

// WordJoiner is invisible. Between two signs it keeps them from being read as one mark, or as a mention.
const WordJoiner = "\u2060"

var (
	// otherMarkup matches what starts a tag, an entity or an escape in CommonMark, or a spoiler in Discord.
	otherMarkup = regexp.MustCompile(`^(<[a-zA-Z/!?]|&#?\w+;|\\([[:punct:]]|\r?\n)|\|\|)`)
	// otherBlock matches a line that starts a quotation, a list, a heading or a link's definition in CommonMark.
	otherBlock = regexp.MustCompile(`^(>|[+*]\s|[-+*=#]+\s*(\n|$)|\[[^\]]+\]:)`)
)

// Escape returns an answer for a service that reads Markdown by its own rules: with a
// backslash before each sign that [Parse] leaves as text, and that the service might not.
// Only the first [MaxLength] bytes are changed.
func Escape(answer string) string { return rewrite(answer, escapeSigns, escapeNumbers) }

// PadMarks puts an invisible character inside the marks that [Parse] pairs and
// CommonMark would not, because they stand between punctuation and a word: **结果：**正常.
func PadMarks(answer string) string { return rewrite(answer, padMarks, nil) }

// WithoutImages returns an answer in which no reader of Markdown finds an image to load.
// An image becomes a link. Readers differ on what is code or a label, so any other
// "![" that might start one gets an invisible character between its two signs.
func WithoutImages(answer string) string {
	if !strings.Contains(answer, "![") {
		return answer
	}
	answer = rewrite(answer, linkImages, nil)
	hasDefinitions := strings.Contains(answer, "]:")
	var b strings.Builder
	for paragraph := range strings.SplitAfterSeq(answer, "\n\n") {
		end := len(paragraph)
		if !hasDefinitions {
			end = max(strings.LastIndex(paragraph, "]("), 0)
		}
		b.WriteString(strings.ReplaceAll(paragraph[:end], "![", "!"+WordJoiner+"[") + paragraph[end:])
	}
	return b.String()
}

// An edit replaces some bytes of a text.
type edit struct {
	at, remove int
	insert     string
}

// rewrite makes the edits that inProse finds in each paragraph or heading, and inList, if given, in each list.
func rewrite(answer string, inProse func(*scanner) []edit, inList func(ast.Node) []edit) string {
	r, document := read(answer[:min(len(answer), MaxLength)])
	var edits []edit
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch kind := n.Kind(); {
		case !entering:
		case kind == ast.KindParagraph, kind == ast.KindTextBlock, kind == ast.KindHeading:
			edits = append(edits, placeInAnswer(inProse(r.scan(r.prose(n))), n)...)
		case kind == ast.KindList && inList != nil:
			edits = append(edits, inList(n)...)
		}
		return ast.WalkContinue, nil
	})
	slices.SortStableFunc(edits, func(a, b edit) int { return a.at - b.at })
	var b strings.Builder
	done := 0
	for _, e := range edits {
		b.WriteString(answer[done:e.at] + e.insert)
		done = e.at + e.remove
	}
	return b.String() + answer[done:]
}

// placeInAnswer moves edits, which are in order, from the text of a paragraph to where it was typed.
func placeInAnswer(edits []edit, paragraph ast.Node) []edit {
	line, lineStart := 0, 0
	for i, e := range edits {
		typed := paragraph.Lines().At(line)
		for e.at >= lineStart+typed.Stop-typed.Start {
			line, lineStart = line+1, lineStart+typed.Stop-typed.Start
			typed = paragraph.Lines().At(line)
		}
		edits[i].at += typed.Start - lineStart
	}
	return edits
}

func escapeSigns(s *scanner) (edits []edit) {
	canPair := map[rune]bool{}
	for _, mark := range "*_~`" {
		canPair[mark] = strings.Count(s.text, string(mark)) > 1
	}
	for _, t := range s.tokens {
		for i := t.from; i < t.to && !t.markup; i++ {
			before, sign, next := s.before(i), rune(s.text[i]), first(s.text[i+1:])
			ahead := s.text[i:min(i+maxLookAhead, len(s.text))]
			harmless := sign == '_' && alphanumeric(before) && alphanumeric(next) ||
				sign != '`' && unicode.IsSpace(before) && unicode.IsSpace(next)
			if canPair[sign] && !harmless ||
				oneOf(sign, `<&\|`) && otherMarkup.MatchString(ahead) ||
				sign == '(' && before == ']' || // not a link here, so its target must stay in sight
				(i == 0 || before == '\n') && otherBlock.MatchString(ahead) {
				edits = append(edits, edit{at: i, insert: `\`})
			}
		}
	}
	return edits
}

// escapeNumbers makes plain text of a list's numbers, if a program that counts would change them.
func escapeNumbers(list ast.Node) (edits []edit) {
	var numbers []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if n := numberOf(item); n.text != "" {
			numbers, edits = append(numbers, n.text), append(edits, edit{at: n.end - 1, insert: `\`})
		}
	}
	if _, even := countsFrom(numbers); even {
		return nil
	}
	return edits
}

func padMarks(s *scanner) (edits []edit) {
	isSign := func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }
	for _, t := range s.tokens {
		before, next := s.before(t.from), first(s.text[t.to:])
		switch {
		case t.starts != noEmphasis && alphanumeric(before) && isSign(next) && next != '*':
			edits = append(edits, edit{at: t.to, insert: WordJoiner})
		case t.ends != noEmphasis && isSign(before) && before != '*' && alphanumeric(next):
			edits = append(edits, edit{at: t.from, insert: WordJoiner})
		}
	}
	return edits
}

func linkImages(s *scanner) (edits []edit) {
	for _, t := range s.tokens {
		if t.markup && s.text[t.from:t.to] == "![" {
			edits = append(edits, edit{at: t.from, remove: 1})
			if s.text[t.to] == ']' { // without a label there would be nothing to click
				edits = append(edits, edit{at: t.to, insert: t.url})
			}
		}
	}
	return edits
}
